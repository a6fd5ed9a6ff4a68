"""Proposed corrections to a stream of tokens, of any kind, as arrays."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from jaxlang.chinese.ngrams import NGrams
from jaxlang.data.corpus.windows import around
from jaxlang.data.vocabulary import PAD

MAX_INSERTED, MAX_REMOVED = 2, 4
UNSCORED = -12.0  # The log-odds of an edit that no reranker has seen.


class Kind(IntEnum):
    """What the writer did wrong."""

    CHARACTER = 0
    WORD = 1  # Two characters with the same sounds.
    SWAPPED = 2
    MISSING = 3
    EXTRA = 4
    DOUBLED = 5


class Edits(NamedTuple):
    """Each puts its `tokens` in place of those from its start to its end."""

    starts: np.ndarray
    ends: np.ndarray
    tokens: np.ndarray  # [edits, MAX_INSERTED], padded.
    kinds: np.ndarray
    log_odds: np.ndarray

    @classmethod
    def of(cls, kind: Kind, starts: np.ndarray, removed: int, *columns: np.ndarray) -> "Edits":
        tokens = np.full((len(starts), MAX_INSERTED), PAD)
        for i, column in enumerate(columns):
            tokens[:, i] = column
        kinds, log_odds = np.full(len(starts), kind), np.full(len(starts), UNSCORED)
        return cls(starts, starts + removed, tokens, kinds, log_odds)

    @classmethod
    def joined(cls, groups: Iterable["Edits"]) -> "Edits":
        return cls(*map(np.concatenate, zip(*groups, strict=True)))

    @property
    def inserted(self) -> np.ndarray:
        return (self.tokens != PAD).sum(1)

    def take(self, which: np.ndarray) -> "Edits":
        return Edits(*(values[which] for values in self))

    def distinct(self) -> "Edits":
        """The first of each set of equal edits, in order of position."""
        keys = np.column_stack([self.starts, self.ends, self.tokens])
        return self.take(np.unique(keys, axis=0, return_index=True)[1])


NO_EDITS = Edits.of(Kind.CHARACTER, np.zeros(0, int), 1)


class Windows(NamedTuple):
    """For each edit, `reach` values, then `lengths` that it concerns, then `reach` more or so."""

    rows: np.ndarray
    lengths: np.ndarray
    reach: int

    def span(self) -> np.ndarray:
        """The values that the edit concerns, padded."""
        rows = self.rows[:, self.reach :][:, :MAX_REMOVED]
        inside = np.arange(rows.shape[1]) < self.lengths[:, None]
        return np.where(inside, rows, PAD)

    def neighbours(self, count: int) -> np.ndarray:
        """`count` values before the span, and as many after it."""
        after = self.reach + self.lengths[:, None] + np.arange(count)
        before = self.rows[:, self.reach - count : self.reach]
        return np.column_stack([before, np.take_along_axis(self.rows, after, 1)])


def as_typed(values: np.ndarray, bounds: np.ndarray, edits: Edits, reach: int) -> Windows:
    """`values` has an entry for each token. Beyond the passage, rows are padded."""
    rows = around(values, bounds, edits.starts, reach + MAX_REMOVED)[:, MAX_REMOVED:-1]
    return Windows(rows, edits.ends - edits.starts, reach)


def as_edited(tokens: np.ndarray, bounds: np.ndarray, edits: Edits, reach: int) -> Windows:
    typed, inserted = as_typed(tokens, bounds, edits, reach + MAX_REMOVED), edits.inserted[:, None]
    offsets = np.arange(-reach, reach + MAX_INSERTED)
    shifts = (offsets >= inserted) * (typed.lengths[:, None] - inserted)
    rows = np.take_along_axis(typed.rows, typed.reach + offsets + shifts, 1)
    span = rows[:, reach : reach + MAX_INSERTED]
    np.copyto(span, edits.tokens, where=edits.tokens != PAD)
    return Windows(rows, edits.inserted, reach)


def ngram_gains(ngrams: NGrams, tokens: np.ndarray, bounds: np.ndarray, edits: Edits) -> np.ndarray:
    """What each edit adds to the text's log-probability, by n-gram order."""
    views = (view(tokens, bounds, edits, ngrams.reach) for view in (as_edited, as_typed))
    edited, typed = (ngrams.row_terms(rows, 2 * reach + lengths) for rows, lengths, reach in views)
    return edited - typed
