"""Candidate edits other than one character for another. The n-grams pick them."""

from collections.abc import Iterator

import numpy as np

from jaxlang.chinese.edits import MAX_REMOVED, Edits, Kind, ngram_gains
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import FirstPass

_INSERTIONS, _COMMON = 4, 3_000  # The best few of the commonest tokens are tried in a gap.
# In nats, by kind: the network's least surprisal at an edit's tokens and their two neighbours,
# and the least that the edit must add to the n-grams' log-probability.
_MIN_SURPRISAL = np.array([0, 7.0, 14.0, 9.0, 12.0, 0.0])
_MIN_GAIN = np.array([0, 5.0, 7.5, 2.0, 10.0, 3.0])
_CHUNK = 256


def _doubled(tokens: np.ndarray, is_han: np.ndarray) -> Iterator[Edits]:
    """The last copy of each repeated run."""
    for length in range(1, MAX_REMOVED + 1):
        repeats = np.pad((tokens[length:] == tokens[:-length]) & is_han[length:], (length,) * 2)
        whole = np.logical_and.reduce([repeats[i : len(tokens) + i] for i in range(length)])
        starts = np.flatnonzero(whole[: len(tokens)] & ~repeats[length : len(tokens) + length])
        yield Edits.of(Kind.DOUBLED, starts, length)


def _missing(parts: Parts, tokens: np.ndarray, gaps: np.ndarray) -> Iterator[Edits]:
    prior = np.where(parts.is_han, parts.ngrams.unigrams + parts.error_counts.missing, -np.inf)
    count = min(_INSERTIONS, parts.is_han.sum())
    for some in np.split(gaps, range(_CHUNK, len(gaps), _CHUNK)):
        fit = parts.ngrams.affinities(tokens[some - 1], tokens[some])[:, :_COMMON] + prior[:_COMMON]
        for _ in range(count):
            best = fit.argmax(1)
            fit[np.arange(len(fit)), best] = -np.inf
            yield Edits.of(Kind.MISSING, some, 0, best)


def _homophones(parts: Parts, tokens: np.ndarray, starts: np.ndarray) -> Edits:
    typed = np.column_stack([tokens[starts], tokens[starts + 1]])
    words, owners = parts.lexicon.sounding_like(typed, parts.sounds)
    differs = (words != typed[owners]).all(1)
    return Edits.of(Kind.WORD, starts[owners[differs]], 2, *words[differs].T)


def other_edits(parts: Parts, first: FirstPass, slack: float = 0.0) -> Edits:
    """Wrong words, and swapped, missing, extra and doubled characters, with rough log-odds.

    `slack` lowers each bar by so many nats.
    """
    tokens, is_han = first.tokens, parts.is_han[first.tokens]
    before, after = np.roll(tokens, 1), np.roll(tokens, -1)

    def surprising(kind: Kind, removed: int, possible: np.ndarray) -> np.ndarray:
        total = sum(np.roll(first.surprisal, 1 - i) for i in range(removed + 2))
        return np.flatnonzero(possible & (total > _MIN_SURPRISAL[kind] - slack))

    pair = is_han & np.roll(is_han, -1)
    swaps = surprising(Kind.SWAPPED, 2, pair & (tokens != after))
    extras = surprising(Kind.EXTRA, 1, is_han & (tokens != before) & (tokens != after))
    edits = Edits.joined(
        [
            _homophones(parts, tokens, surprising(Kind.WORD, 2, pair)),
            Edits.of(Kind.SWAPPED, swaps, 2, after[swaps], tokens[swaps]),
            *_missing(parts, tokens, surprising(Kind.MISSING, 0, _can_insert(parts, tokens))),
            Edits.of(Kind.EXTRA, extras, 1),
            *_doubled(tokens, is_han),
        ]
    )
    spare = ngram_gains(parts.ngrams, tokens, first.bounds, edits).sum(1) - _MIN_GAIN[edits.kinds]
    return edits._replace(log_odds=spare / 3 - 3).take(spare > -slack)


def _can_insert(parts: Parts, tokens: np.ndarray) -> np.ndarray:
    """Before a Han character, or between one and a punctuation mark."""
    is_han = parts.is_han[tokens]
    marks = parts.vocabulary.encode("。,、;:?!")
    return is_han | (np.roll(is_han, 1) & np.isin(tokens, marks))
