"""The evidence on typos: is a sound-alike or look-alike much likelier than what was typed?"""

from typing import NamedTuple

import numpy as np

from jaxlang.chinese.confusion_sets import KINDS
from jaxlang.chinese.mixture import around, clues
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.windows import passage_around
from jaxlang.data.vocabulary import END, START, UNK

_WEIGHED, _JUDGED = 12, 3  # The rivals that the n-grams weigh, and of those, the judge.
_WORTH_WEIGHING, _WORTH_JUDGING = -10.0, -7.0  # Log-odds of a typo.
_IMPOSSIBLE = -50.0


class Suspects(NamedTuple):
    """Places in a stream, each with a few rivals of its typed token, and the evidence on each."""

    places: np.ndarray
    rivals: np.ndarray
    evidence: np.ndarray  # The first feature is the plain log-odds of the rival.


class _Rivals(NamedTuple):
    """A row for each place. Along a row the typed token comes first, then its rivals."""

    places: np.ndarray
    tokens: np.ndarray
    network: np.ndarray
    chances: np.ndarray  # The log-probability that the typed token was typed for this one.
    kinds: np.ndarray

    def select(self, rows: np.ndarray, columns: np.ndarray) -> "_Rivals":
        return _Rivals(self.places[rows], *(_pick(values, rows, columns) for values in self[1:]))


def _pick(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return values[np.flatnonzero(rows)[:, None], columns[rows]]


def _best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """The typed token's column, then the best rivals'."""
    return np.pad(np.argsort(-scores[:, 1:], 1)[:, :count] + 1, ((0, 0), (1, 0)))


def _first_pass(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, places: np.ndarray
) -> tuple[_Rivals, np.ndarray, np.ndarray]:
    """The rivals that the network takes seriously; and along the stream, how surprised it is by
    each token, and how unsure of its own favourite."""
    confusions, found = parts.confusions, []
    surprise, doubt = np.zeros((2, len(tokens)))
    for chunk, distributions in parts.reader.along(tokens, bounds, places):
        some, typed = places[chunk], tokens[places[chunk]]
        candidates = np.column_stack([typed, confusions.meant[typed]])
        network = np.take_along_axis(distributions, candidates, 1).clip(_IMPOSSIBLE)
        chances, kinds = (
            np.column_stack([np.zeros_like(values[:, 0]), values])
            for values in (confusions.log_chances(typed), confusions.kinds[typed])
        )
        surprise[some], doubt[some] = -network[:, 0], -distributions.max(1)
        odds = network + chances - network[:, :1]
        rivals = _Rivals(some, candidates, network, chances, kinds)
        found.append(
            rivals.select(odds[:, 1:].max(1) > _WORTH_WEIGHING, _best_columns(odds, _WEIGHED))
        )
    return _Rivals(*map(np.concatenate, zip(*found, strict=True))), surprise, doubt


def _surroundings(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, places: np.ndarray, signals: np.ndarray
) -> np.ndarray:
    """What lies around each place, whichever rival is in question."""
    first, ends = passage_around(bounds, places)
    passages = bounds.searchsorted(places, side="right") - 1
    usual = np.add.reduceat(signals, bounds[:-1], axis=1)[:, passages] / (ends - first)
    nearby = around(tokens, bounds, places, 1)
    return np.column_stack(
        [
            *(around(signal, bounds, places, 2) for signal in signals),
            *usual,
            parts.ngrams.unigrams[nearby],
            np.isin(nearby[:, [0, 2]], (START, END)),
            np.log(ends - first),
        ]
    )


def find_suspects(parts: Parts, tokens: np.ndarray, bounds: np.ndarray) -> Suspects | None:
    checkable = parts.confusions.meant[tokens, -1] != UNK
    if not checkable.any():
        return None
    rivals, surprise, doubt = _first_pass(parts, tokens, bounds, np.flatnonzero(checkable))
    context = around(tokens, bounds, rivals.places, parts.ngrams.reach)
    both = clues(parts.ngrams, context, rivals.tokens, rivals.network, left_only=False)
    gains = both - both[:, :1]
    odds = (gains * parts.mix(left_only=False)).sum(-1) + rivals.chances
    suspicion = np.zeros(len(tokens))
    suspicion[rivals.places] = np.maximum(odds[:, 1:].max(1) - _WORTH_JUDGING, 0)

    kept = suspicion[rivals.places] > 0, _best_columns(odds, _JUDGED)
    rivals, odds, gains = rivals.select(*kept), _pick(odds, *kept), _pick(gains, *kept)
    signals = np.stack([surprise, doubt, suspicion, checkable])
    surroundings = _surroundings(parts, tokens, bounds, rivals.places, signals)
    evidence = [
        odds[..., None],
        odds[..., None] - odds[:, 1:2, None],
        rivals.chances[..., None],
        gains,
        rivals.kinds[..., None] >> np.arange(len(KINDS)) & 1,
        _attested(parts, context[kept[0]], rivals.tokens),
        np.repeat(surroundings[:, None], odds.shape[1], axis=1),
    ]
    joined = np.concatenate(evidence, axis=-1, dtype=np.float32)
    return Suspects(rivals.places, rivals.tokens[:, 1:], joined[:, 1:])


def _attested(parts: Parts, context: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """How strongly each short n-gram through the place is known, as typed and with each rival."""
    reach = parts.ngrams.reach
    columns, near = list(context.T[..., None]), min(reach, 2)
    before, after = columns[reach - near : reach], columns[reach + 1 :][:near]
    gains = parts.ngrams.gains([*before, candidates, *after])
    through = [gain[..., None] for gain in gains if gain.shape == candidates.shape]
    stacked = np.concatenate([np.zeros((*candidates.shape, 0)), *through], axis=-1)
    return np.concatenate(np.broadcast_arrays(stacked, stacked[:, :1]), axis=-1)
