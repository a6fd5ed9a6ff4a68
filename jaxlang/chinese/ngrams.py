"""A pruned back-off n-gram model of characters.

An n-gram is a pair of overlapping shorter ones, its prefix and its suffix, each known by its index
in its own level. A token's log-probability is a plain sum: the *gain* of each n-gram that ends on
it, and the *back-off* of each that ends just before it.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jaxlang.data.packing import pack, unpack

GAIN_STEP, BACKOFF_STEP = 0.25, -0.125  # In nats. Both are stored as counts of steps.
ABSENT = -1
_PREFIX = "ngrams."
_PARTS = ("children", "steps", "gains", "backoffs")


class Level(NamedTuple):
    keys: np.ndarray  # Sorted; see `pair`.
    gains: np.ndarray
    backoffs: np.ndarray


def pair(prefixes: np.ndarray, suffixes: np.ndarray) -> np.ndarray:
    """Negative where either part is absent."""
    return prefixes.astype(np.int64) << 32 | suffixes


def unpair(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return keys >> 32, keys & 0xFFFFFFFF


class NGrams:
    """Its methods take a run of text as *columns*: arrays of tokens that broadcast together.

    Many candidates for one position thus share the look-ups of the text around it.
    """

    def __init__(self, unigrams: np.ndarray, backoffs: np.ndarray, levels: list[Level]) -> None:
        self.unigrams, self.backoffs, self.levels = unigrams, backoffs, levels
        self.reach = len(levels)  # How many tokens before it bear on a token.

    def _found(self, columns: Sequence[np.ndarray]) -> Iterator[tuple[Level, list[np.ndarray]]]:
        """Each level, and the index in it of the n-gram that starts at each column."""
        positions = list(columns)
        for level in self.levels[: len(columns) - 1]:
            positions = [_find(level.keys, pair(*parts)) for parts in pairwise(positions)]
            yield level, positions

    def gains(self, columns: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The gain of each n-gram in the run; 0 where it is not known."""
        found = self._found(columns)
        return [
            GAIN_STEP * _take(level.gains, at) for level, positions in found for at in positions
        ]

    def bigram_gains(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return sum(self.gains([first, second]), np.zeros(first.shape))

    @cached_property
    def _bigrams(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For a first token, then for a second: where its partners start, they, and the gains."""
        parts = [part.astype(np.uint16) for part in unpair(self.levels[0].keys)]
        indexes = []
        for own, partners in (parts, parts[::-1]):
            order, counts = own.argsort(kind="stable"), np.bincount(own, None, len(self.unigrams))
            indexes.append(
                (np.r_[0, counts.cumsum()], partners[order], self.levels[0].gains[order])
            )
        return indexes

    def affinities(self, before: np.ndarray, after: np.ndarray) -> np.ndarray:
        """For each pair of neighbours, the two bigrams' gains with every token between them."""
        rows = np.zeros((len(before), len(self.unigrams)), np.float32)
        sides = zip((before, after), self._bigrams, strict=True) if self.levels else ()
        for tokens, (starts, partners, gains) in sides:
            for row, low, high in zip(rows, starts[tokens], starts[tokens + 1], strict=True):
                row[partners[low:high]] += gains[low:high]
        return GAIN_STEP * rows

    def terms(self, columns: Sequence[np.ndarray]) -> list[np.ndarray]:
        """What each order adds to the run's log-probability, from single tokens up."""
        terms = [
            sum(self.unigrams[column] for column in columns)
            + BACKOFF_STEP * sum(self.backoffs[column].astype(np.int32) for column in columns[:-1])
        ]
        for level, positions in self._found(columns):
            gains = sum(_take(level.gains, position) for position in positions)
            backoffs = sum(_take(level.backoffs, position) for position in positions[:-1])
            terms.append(GAIN_STEP * gains + BACKOFF_STEP * backoffs)
        return terms + [np.zeros_like(terms[0])] * (self.reach + 1 - len(terms))

    def row_terms(self, rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """`terms` for runs that share nothing: the first `lengths` tokens of each row."""
        following = lengths[:, None] - 1 - np.arange(rows.shape[1])  # Tokens of the run after each.
        positions = np.where(following >= 0, rows, ABSENT)
        logs = np.where(following >= 0, self.unigrams[rows], 0).sum(1)
        terms = [logs + BACKOFF_STEP * (self.backoffs[rows] * (following > 0)).sum(1)]
        for extra, level in enumerate(self.levels, 1):
            positions = _find(level.keys, pair(positions[:, :-1], positions[:, 1:]))
            backoffs = _take(level.backoffs, positions) * (following[:, extra:] > 0)
            gains = _take(level.gains, positions)
            terms.append(GAIN_STEP * gains.sum(1) + BACKOFF_STEP * backoffs.sum(1))
        return np.column_stack(terms)

    def score(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """The log-probability of the run."""
        first, *others = self.terms(columns)
        return sum(others, first)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Each suffix is stored as a small step along the n-grams that it could have been."""
        arrays = {"1.logs": self.unigrams.astype(np.float32), "1.backoffs": self.backoffs}
        earliest = np.zeros(len(self.unigrams), np.int64)
        for order, level in enumerate(self.levels, 2):
            prefixes, suffixes = unpair(level.keys)
            children = np.bincount(prefixes, minlength=len(earliest))
            is_first = np.diff(prefixes, prepend=ABSENT) > 0
            previous = np.where(is_first, earliest[prefixes], np.roll(suffixes, 1))
            steps = suffixes - previous
            parts = children, steps, level.gains, level.backoffs
            for name, values in zip(_PARTS, parts, strict=True):
                arrays[f"{order}.{name}"] = pack(values)
            earliest = (children.cumsum() - children)[suffixes]
        return {_PREFIX + name: array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "NGrams | None":
        if f"{_PREFIX}1.logs" not in arrays:
            return None
        unigrams = arrays[f"{_PREFIX}1.logs"].astype(np.float64)
        levels: list[Level] = []
        earliest = np.zeros(len(unigrams), np.int32)
        while f"{(level := f'{_PREFIX}{len(levels) + 2}.')}steps" in arrays:
            children, steps, gains, backoffs = (unpack(arrays[level + name]) for name in _PARTS)
            firsts = children.cumsum(dtype=np.int32) - children
            # In int32, since these arrays set a process's peak memory. A wrap-around cancels out.
            walked = np.pad(steps, (1, 0)).cumsum(dtype=np.int32)
            offsets, suffixes = earliest - walked[firsts], walked[1:]
            suffixes += np.repeat(offsets, children)
            keys = np.repeat(np.arange(len(children)) << 32, children)
            keys |= suffixes
            levels.append(Level(keys, gains.astype(np.uint8), backoffs.astype(np.uint8)))
            earliest = firsts[suffixes]
        return cls(unigrams, arrays[f"{_PREFIX}1.backoffs"], levels)


def _find(keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Most longer n-grams have an absent part, and need no search."""
    found, possible = np.full(wanted.shape, ABSENT), wanted >= 0
    sought = wanted[possible]
    order, positions = sought.argsort(), np.empty(len(sought), np.intp)
    positions[order] = keys.searchsorted(sought[order])  # In order, the searches share the cache.
    found[possible] = np.where(keys.take(positions, mode="clip") == sought, positions, ABSENT)
    return found


def _take(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return np.multiply(values[positions], positions >= 0, dtype=np.int32)
