"""Candidate edits other than one character for another. The n-grams pick them."""

from collections.abc import Iterator

import numpy as np

from jaxlang.chinese.edits import MAX_REMOVED, Edits, Kind, ngram_gains
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import FirstPass

_INSERTIONS, _COMMON = 4, 3_000  # The best few of the commonest tokens are tried in a gap.
# In nats, by kind: the network's least surprisal at an edit's tokens and their two neighbours,
# and the least that the edit must add to the n-grams' log-probability.
_MIN_SURPRISAL = np.array([0, 7.0, 14.0, 8.0, 12.0, 0.0])
_MIN_GAIN = np.array([0, 5.0, 7.5, 2.0, 10.0, 3.0])
_CHUNK = 64


def _doubled(tokens: np.ndarray, is_han: np.ndarray) -> Iterator[Edits]:
    """The last copy of each repeated run."""
    for length in range(1, MAX_REMOVED + 1):
        same = (tokens[length:] == tokens[:-length]) & is_han[length:]
        repeats = np.pad(same, length)
        is_start = ~repeats[length : len(tokens) + length]
        for i in range(length):
            is_start &= repeats[i : len(tokens) + i]
        yield Edits.of(Kind.DOUBLED, np.flatnonzero(is_start), length)


def _missing(parts: Parts, tokens: np.ndarray, gaps: np.ndarray) -> Iterator[Edits]:
    prior = parts.ngrams.unigrams + parts.error_counts.missing
    prior[~parts.is_han] = -np.inf
    count = min(_INSERTIONS, parts.is_han.sum())
    for some in np.split(gaps, range(_CHUNK, len(gaps), _CHUNK)):
        affinities = parts.ngrams.affinities(tokens[some - 1], tokens[some])
        fit, rows = affinities[:, :_COMMON], np.arange(len(some))
        fit = fit + prior[:_COMMON]
        for _ in range(count):
            best = fit.argmax(1)
            fit[rows, best] = -np.inf
            yield Edits.of(Kind.MISSING, some, 0, best)


def _homophones(parts: Parts, tokens: np.ndarray, starts: np.ndarray) -> Edits:
    pairs = np.lib.stride_tricks.sliding_window_view(tokens, 2)
    typed = pairs[starts]
    words, owners = parts.lexicon.sounding_like(typed, parts.sounds)
    starts, typed = starts[owners], typed[owners]
    differs = (words != typed).all(1)
    return Edits.of(Kind.WORD, starts, 2, *words.T).take(differs)


def other_edits(parts: Parts, first: FirstPass, slack: float = 0.0) -> Edits:
    """Wrong words, and swapped, missing, extra and doubled characters, with rough log-odds.

    `slack` lowers each bar by so many nats.
    """
    tokens, is_han = first.tokens, parts.is_han[first.tokens]
    before, after = np.roll(tokens, 1), np.roll(tokens, -1)

    def surprising(kind: Kind, removed: int, possible: np.ndarray) -> np.ndarray:
        total = np.zeros(len(tokens))
        for i in range(removed + 2):
            total += np.roll(first.surprisal, 1 - i)
        enough = total > _MIN_SURPRISAL[kind] - slack
        return np.flatnonzero(possible & enough)

    pair = is_han & np.roll(is_han, -1)
    is_first, is_last = tokens != before, tokens != after  # In a run of one character.
    swaps = surprising(Kind.SWAPPED, 2, pair & is_last)
    extras = surprising(Kind.EXTRA, 1, is_han & is_first & is_last)
    gaps = surprising(Kind.MISSING, 0, _can_insert(parts, tokens))
    edits = Edits.joined(
        [
            _homophones(parts, tokens, surprising(Kind.WORD, 2, pair)),
            Edits.of(Kind.SWAPPED, swaps, 2, after[swaps], tokens[swaps]),
            *_missing(parts, tokens, gaps),
            Edits.of(Kind.EXTRA, extras, 1),
            *_doubled(tokens, is_han),
        ]
    )
    gains = ngram_gains(parts.ngrams, tokens, first.bounds, edits).sum(1)
    spare = gains - _MIN_GAIN[edits.kinds]
    return edits._replace(log_odds=spare / 3 - 3).take(spare > -slack)


def _can_insert(parts: Parts, tokens: np.ndarray) -> np.ndarray:
    """Before a Han character, or between one and a punctuation mark."""
    is_han = parts.is_han[tokens]
    marks = parts.vocabulary.encode("。,、;:?!")
    after_han, is_mark = np.roll(is_han, 1), np.isin(tokens, marks)
    return is_han | (after_han & is_mark)
