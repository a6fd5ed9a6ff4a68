"""From pinyin to characters: a beam search over the syllables, then rescoring by the network."""

from typing import NamedTuple

import numpy as np

from jaxlang.chinese.parts import Parts
from jaxlang.chinese.pinyin import Step, parse_pinyin
from jaxlang.data.vocabulary import PAD

_BEAM, _RESCORED = 48, 16
_UNFINISHED = -4.0  # Nats, for a last syllable that is only begun.
_NETWORK_SHARE = 0.5


class _Beam(NamedTuple):
    """Spellings of the letters so far, after the context, padded on the left."""

    rows: np.ndarray
    lengths: np.ndarray
    sounds: np.ndarray  # The log-probability of the pinyin, given the characters.
    scores: np.ndarray  # That of the characters.

    def best(self, count: int) -> "_Beam":
        order = np.argsort(-(self.sounds + self.scores), kind="stable")[: 2 * count]
        # A character with two readings may spell the same letters twice over.
        distinct = list({self.rows[i].tobytes(): i for i in order[::-1]}.values())
        order = order[np.isin(order, distinct)][:count]
        return _Beam(*(values[order] for values in self))


def _stream(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return rows[rows != PAD], np.concatenate([[0], (rows != PAD).sum(1).cumsum()])


def _next_scores(parts: Parts, rows: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """The search asks the n-grams, which are quick, or the network if there are none."""
    if reach := parts.ngrams.reach:
        before = list(rows[:, -reach:].T[..., None])
        return parts.ngrams.score([*before, candidates[None]]) - parts.ngrams.score(before)
    tokens, bounds = _stream(np.column_stack([rows, np.full(len(rows), candidates[0])]))
    return parts.network.at(tokens, bounds, bounds[1:] - 1, left_only=True)[:, candidates]


def _extend(parts: Parts, beam: _Beam, step: Step, count: int) -> _Beam:
    candidates = np.concatenate([parts.readings.tokens[s] for s in step.syllables])
    probs = np.concatenate([parts.readings.probs[s] for s in step.syllables])
    sounds = beam.sounds[:, None] + np.log(probs) + (0 if step.finished else _UNFINISHED)
    scores = beam.scores[:, None] + _next_scores(parts, beam.rows, candidates)
    best = np.argsort(-(sounds + scores), axis=None, kind="stable")[: 2 * count]
    old, new = np.unravel_index(best, scores.shape)
    rows = np.column_stack([beam.rows[old, 1:], candidates[new]])
    return _Beam(rows, beam.lengths[old] + 1, sounds[old, new], scores[old, new])


def _network_scores(parts: Parts, beam: _Beam) -> np.ndarray:
    tokens, bounds = _stream(beam.rows)
    positions = np.concatenate(
        [np.arange(end - n, end) for end, n in zip(bounds[1:], beam.lengths, strict=True)]
    )
    own = [
        distributions[np.arange(len(distributions)), tokens[positions[chunk]]]
        for chunk, distributions in parts.network.along(tokens, bounds, positions, left_only=True)
    ]
    return np.add.reduceat(
        np.concatenate(own, dtype=np.float64), beam.lengths.cumsum() - beam.lengths
    )


def spellings(
    parts: Parts, context: np.ndarray, pinyin: str, count: int
) -> list[tuple[np.ndarray, float]]:
    """The likeliest tokens for the pinyin, with their shares of the search's finalists."""
    _, *lattice = parse_pinyin(pinyin, parts.readings.tokens)
    if not lattice:
        return []
    width, room = max(_BEAM, count), len(lattice) + parts.ngrams.reach
    beams = {0: _Beam(np.pad(context, (room, 0))[None], np.zeros(1, int), np.zeros(1), np.zeros(1))}
    for end, steps in enumerate(lattice, 1):
        if grown := [_extend(parts, beams[step.start], step, width) for step in steps]:
            beams[end] = _Beam(*map(np.concatenate, zip(*grown, strict=True))).best(width)
    last = beams[len(lattice)].best(max(_RESCORED, count))
    totals = last.sounds + last.scores
    if parts.ngrams.reach:
        totals += _NETWORK_SHARE * (_network_scores(parts, last) - last.scores)
    shares = np.exp(totals - np.logaddexp.reduce(totals))
    best = np.argsort(-shares, kind="stable")[:count]
    return [(last.rows[i, -last.lengths[i] :], float(shares[i])) for i in best]
