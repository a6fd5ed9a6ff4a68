"""Candidate substitutions: is a sound-alike or look-alike much likelier than what was typed?"""

from typing import NamedTuple

import numpy as np

from jaxlang.chinese.confusion_sets import KINDS
from jaxlang.chinese.mixture import mixture_features
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.windows import around, passage_around
from jaxlang.data.vocabulary import END, START, UNK

_RESCORED, _RERANKED = 12, 3  # The candidates that the n-grams score, and of those, the reranker.
_MIN_TO_RESCORE, _MIN_TO_RERANK = -10.0, -7.0  # Log-odds of a typo.
_IMPOSSIBLE = -50.0
_CHUNK = 2_048


class FirstPass(NamedTuple):
    """A stream, what the network made of each token, and the positions that may hold a typo."""

    tokens: np.ndarray
    bounds: np.ndarray
    surprisal: np.ndarray
    uncertainty: np.ndarray  # The surprisal of the network's own first choice.
    positions: np.ndarray
    candidates: np.ndarray  # A few for each position.
    features: np.ndarray  # Of each candidate. The first is its plain log-odds.


class _Candidates(NamedTuple):
    """A row for each position. Along a row the typed token comes first, then its candidates."""

    positions: np.ndarray
    tokens: np.ndarray
    network: np.ndarray
    channel: np.ndarray  # The log-probability that the typed token was typed for this one.
    kinds: np.ndarray

    def select(self, rows: np.ndarray, columns: np.ndarray) -> "_Candidates":
        return _Candidates(
            self.positions[rows], *(_pick(values, rows, columns) for values in self[1:])
        )


def _pick(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return values[np.flatnonzero(rows)[:, None], columns[rows]]


def _best_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """The typed token's column, then the best candidates'."""
    return np.pad(np.argsort(-scores[:, 1:], 1)[:, :count] + 1, ((0, 0), (1, 0)))


def _read(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray
) -> tuple[_Candidates, np.ndarray, np.ndarray]:
    """The candidates that the network finds plausible, and its surprisal and uncertainty."""
    confusion_sets, found = parts.confusion_sets, []
    surprisal, uncertainty = np.zeros((2, len(tokens)))
    for some in np.split(positions, range(_CHUNK, len(positions), _CHUNK)):
        typed = tokens[some]
        columns = np.column_stack([typed, confusion_sets.intended[typed]])
        network, highest = parts.network.among(tokens, bounds, some, columns)
        network = network.clip(_IMPOSSIBLE)
        channel, kinds = (
            np.column_stack([np.zeros_like(values[:, 0]), values])
            for values in (confusion_sets.channel_log_probs(typed), confusion_sets.kinds[typed])
        )
        surprisal[some], uncertainty[some] = -network[:, 0], -highest
        odds = network + channel - network[:, :1]
        candidates = _Candidates(some, columns, network, channel, kinds)
        found.append(
            candidates.select(odds[:, 1:].max(1) > _MIN_TO_RESCORE, _best_columns(odds, _RESCORED))
        )
    return _Candidates(*map(np.concatenate, zip(*found, strict=True))), surprisal, uncertainty


def _context_features(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, signals: np.ndarray
) -> np.ndarray:
    """What lies around each position, whichever candidate is in question."""
    first, ends = passage_around(bounds, positions)
    passages = bounds.searchsorted(positions, side="right") - 1
    usual = np.add.reduceat(signals, bounds[:-1], axis=1)[:, passages] / (ends - first)
    nearby = around(tokens, bounds, positions, 1)
    return np.column_stack(
        [
            *(around(signal, bounds, positions, 2) for signal in signals),
            *usual,
            parts.ngrams.unigrams[nearby],
            np.isin(nearby[:, [0, 2]], (START, END)),
            np.log(ends - first),
        ]
    )


def first_pass(parts: Parts, tokens: np.ndarray, bounds: np.ndarray) -> FirstPass | None:
    checkable = parts.confusion_sets.intended[tokens, -1] != UNK
    if not checkable.any():
        return None
    candidates, surprisal, uncertainty = _read(parts, tokens, bounds, np.flatnonzero(checkable))
    context = around(tokens, bounds, candidates.positions, parts.ngrams.reach)
    both = mixture_features(
        parts.ngrams, context, candidates.tokens, candidates.network, left_only=False
    )
    gains = both - both[:, :1]
    odds = (gains * parts.mix(left_only=False)).sum(-1) + candidates.channel
    typo_odds = np.zeros(len(tokens))
    typo_odds[candidates.positions] = np.maximum(odds[:, 1:].max(1) - _MIN_TO_RERANK, 0)

    kept = typo_odds[candidates.positions] > 0, _best_columns(odds, _RERANKED)
    candidates, odds, gains = candidates.select(*kept), _pick(odds, *kept), _pick(gains, *kept)
    signals = np.stack([surprisal, uncertainty, typo_odds, checkable])
    surroundings = _context_features(parts, tokens, bounds, candidates.positions, signals)
    features = [
        odds[..., None],
        odds[..., None] - odds[:, 1:2, None],
        candidates.channel[..., None],
        gains,
        candidates.kinds[..., None] >> np.arange(len(KINDS)) & 1,
        _ngram_gains(parts, context[kept[0]], candidates.tokens),
        np.repeat(surroundings[:, None], odds.shape[1], axis=1),
    ]
    joined = np.concatenate(features, axis=-1, dtype=np.float32)
    return FirstPass(
        tokens,
        bounds,
        surprisal,
        uncertainty,
        candidates.positions,
        candidates.tokens[:, 1:],
        joined[:, 1:],
    )


def _ngram_gains(parts: Parts, context: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """The gain of each short n-gram through the position, as typed and with each candidate."""
    reach = parts.ngrams.reach
    columns, near = list(context.T[..., None]), min(reach, 2)
    before, after = columns[reach - near : reach], columns[reach + 1 :][:near]
    gains = parts.ngrams.gains([*before, candidates, *after])
    through = [gain[..., None] for gain in gains if gain.shape == candidates.shape]
    stacked = np.concatenate([np.zeros((*candidates.shape, 0)), *through], axis=-1)
    return np.concatenate(np.broadcast_arrays(stacked, stacked[:, :1]), axis=-1)
