"""Finding typos: for each character, is one of its sound-alikes or look-alikes much likelier?

The network and the n-grams give the evidence, and a small learned judge weighs it. It knows, for
one thing, that a surprising character among other surprising ones is probably part of a name.
"""

from typing import NamedTuple

import numpy as np

from jaxlang.data.vocabulary import END, START, UNK
from jaxlang.data.windows import passage_around
from jaxlang.predict.confusions import KINDS
from jaxlang.predict.guessing import around, clues
from jaxlang.predict.parts import Parts

JUDGE = "judge."
_RIVALS = 4
_WORTH_WEIGHING = -9.0  # Log-odds of a typo by the network alone.
_UNJUDGED_CAUTION = 2.0  # Nats.
_UNJUDGED_THRESHOLD = 0.8


class Suspects(NamedTuple):
    """Places in a stream, each with a few rivals of its typed token, and the evidence on each."""

    places: np.ndarray
    rivals: np.ndarray
    evidence: np.ndarray  # The first feature is the plain log-odds of the rival.


def _first_pass(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, places: np.ndarray
) -> list[np.ndarray]:
    """At each place, the network's view of the typed token, its own favourite, and the rivals."""
    found = []
    for chunk, distributions in parts.reader.along(tokens, bounds, places):
        typed = tokens[places[chunk]]
        meant = np.take_along_axis(distributions, parts.confusions.meant[typed], 1)
        columns = np.argsort(-(meant + parts.confusions.log_chances(typed)), 1)[:, :_RIVALS]
        own = distributions[np.arange(len(typed)), typed]
        found.append((own, distributions.max(1), columns, np.take_along_axis(meant, columns, 1)))
    return list(map(np.concatenate, zip(*found, strict=True)))


def find_suspects(parts: Parts, tokens: np.ndarray, bounds: np.ndarray) -> Suspects | None:
    confusions = parts.confusions
    checkable = confusions.meant[:, -1][tokens] != UNK
    if not (places := np.flatnonzero(checkable)).size:
        return None
    own, top, columns, network = _first_pass(parts, tokens, bounds, places)
    typed = tokens[places]
    chances = np.take_along_axis(confusions.log_chances(typed), columns, 1)
    surprise, doubt = np.zeros((2, len(tokens)))
    surprise[places], doubt[places] = -own, -top
    passage = bounds.searchsorted(places, side="right")
    usual = np.bincount(passage, -own)[passage] / np.bincount(passage)[passage]

    kept = network[:, 0] + chances[:, 0] - own > _WORTH_WEIGHING
    places, typed, own, columns, network, chances, usual = (
        values[kept] for values in (places, typed, own, columns, network, chances, usual)
    )
    rivals, kinds = (
        table[typed[:, None], columns] for table in (confusions.meant, confusions.kinds)
    )
    network = np.where(rivals == UNK, -50, network)
    context = around(tokens, bounds, places, parts.ngrams.reach)
    candidates, logs = np.column_stack([typed, rivals]), np.column_stack([own, network])
    both = clues(parts.ngrams, context, candidates, logs, left_only=False)
    gains = both[:, 1:] - both[:, :1]
    odds = (gains * parts.mix(left_only=False)).sum(-1) + chances
    suspicion = np.zeros(len(tokens))
    suspicion[places] = np.maximum(odds.max(1) - _WORTH_WEIGHING, 0)

    first, ends = passage_around(bounds, places)
    nearby = around(tokens, bounds, places, 1)
    of_place = np.column_stack(
        [
            *(around(values, bounds, places, 2) for values in (surprise, doubt, suspicion)),
            around(checkable, bounds, places, 2)[:, [0, 1, 3, 4]],
            parts.ngrams.unigrams[nearby],
            np.isin(nearby[:, [0, 2]], (START, END)),
            usual,
            np.log(ends - first),
        ]
    )
    evidence = [
        odds[..., None],
        chances[..., None],
        gains,
        kinds[..., None] >> np.arange(len(KINDS)) & 1,
        _attested(parts, context, candidates),
        np.repeat(of_place[:, None], rivals.shape[1], axis=1),
    ]
    return Suspects(places, rivals, np.concatenate(evidence, axis=-1, dtype=np.float32))


def _attested(parts: Parts, context: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """How strongly each short n-gram through the place is known, as typed and with each rival."""
    reach = parts.ngrams.reach
    columns, near = list(context.T[..., None]), min(reach, 2)
    before, after = columns[reach - near : reach], columns[reach + 1 :][:near]
    gains = parts.ngrams.gains([*before, candidates, *after])
    through = [gain[..., None] for gain in gains if gain.shape == candidates.shape]
    stacked = np.concatenate([np.zeros((*candidates.shape, 0)), *through], axis=-1)
    return np.concatenate(np.broadcast_arrays(stacked[:, 1:], stacked[:, :1]), axis=-1)


def judged(judge: dict[str, np.ndarray], evidence: np.ndarray) -> np.ndarray:
    """Each rival's log-odds against the typed token. It takes JAX's arrays too, for training."""
    x = ((evidence - judge["mean"]) / judge["scale"]).clip(-5, 5)
    for layer in "12":
        x = (x @ judge[f"kernel{layer}"] + judge[f"bias{layer}"]).clip(0)
    return (x @ judge["kernel3"] + judge["bias3"])[..., 0]


def default_threshold(parts: Parts) -> float:
    return float(parts.arrays.get(f"{JUDGE}threshold", _UNJUDGED_THRESHOLD))


def find_typos(
    parts: Parts, suspects: Suspects | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places, the token that each should hold, and the probability that it should."""
    if suspects is None:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    places, rivals, evidence = suspects
    judge = {n.removeprefix(JUDGE): a for n, a in parts.arrays.items() if n.startswith(JUDGE)}
    evidence = evidence.astype(np.float64)
    odds = judged(judge, evidence) if "mean" in judge else evidence[..., 0] - _UNJUDGED_CAUTION
    odds = np.where(rivals == UNK, -np.inf, odds)
    chances = np.exp(odds.max(1) - np.logaddexp.reduce(odds, axis=1, initial=0))
    # Each verdict takes the neighbours as typed, so of two in a row only the surer can stand.
    touching, kept = np.diff(places) == 1, np.ones(len(places), bool)
    kept[:-1] &= ~touching | (chances[:-1] >= chances[1:])
    kept[1:] &= ~touching | (chances[1:] > chances[:-1])
    return places[kept], rivals[np.arange(len(places)), odds.argmax(1)][kept], chances[kept]
