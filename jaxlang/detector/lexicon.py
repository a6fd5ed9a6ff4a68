"""A compact map from words to their scores for each language.

A word has a row of *penalties*, one byte for each language of its script: how far that language's
log-probability falls short of the best, in tenths of a nat. Whole numbers add up the same in any
order, which keeps a text's answer the same alone and in a batch. A row also has a *level*, which
says how frequent the word is in its best language.

Rare words share the rows of a codebook. A common word has its own row, which the file holds as a
codebook row and a few corrections.
"""

from functools import cached_property

import numpy as np

from jaxlang.detector.key_table import KeyTable
from jaxlang.detector.packing import inflate
from jaxlang.weights import under

PREFIX = "lexicon."  # Of the arrays in a model file.
NAT = 10
MOST_PENALTY = 12 * NAT  # Any word may be a name or a quotation, so none counts for more.
STEP = 3  # Stored penalties are multiples of this.
UNKNOWN = 0  # The row of every word that the lexicon lacks. It favours no language.
# Levels below the first are for unknown words. From there, two levels make a nat.
FIRST_LEVEL, LEVELS, _RAREST = 8, 40, -18.5


def level_of(log_frequency: np.ndarray) -> np.ndarray:
    return (FIRST_LEVEL + 2 * (log_frequency - _RAREST)).clip(FIRST_LEVEL, LEVELS - 1)


def log_frequency_of(levels: np.ndarray) -> np.ndarray:
    return (levels - np.float32(FIRST_LEVEL)) / 2 + _RAREST


def penalties_of(log_probs: np.ndarray, most: int = MOST_PENALTY) -> np.ndarray:
    """Rows of log-probabilities, known up to a constant, as penalties."""
    gaps = np.take_along_axis(log_probs, log_probs.argmax(1, keepdims=True), 1) - log_probs
    gaps *= NAT
    gaps += 0.5
    return np.minimum(gaps, most, out=gaps).astype(np.uint8)


class Lexicon:
    """Finds words' rows.

    Args:
        arrays: A model file's.
        width: The number of columns.

    Attributes:
        rows: [row, column] penalties: `UNKNOWN`, the rest of the codebook, then the common words'.
        levels: Each row's.
    """

    def __init__(self, arrays: dict[str, np.ndarray], width: int) -> None:
        self._arrays = arrays = under(PREFIX, arrays)
        codebook = inflate(arrays["codebook"]).reshape(-1, width) * np.uint8(STEP)
        self._shared = len(codebook)
        self.rows = codebook.take(np.r_[: self._shared, arrays["bases"]], axis=0)
        counts, columns, steps = (inflate(arrays[n]) for n in ("counts", "columns", "corrections"))
        cells = np.arange(codebook.size, self.rows.size, width).repeat(counts) + columns
        self.rows.reshape(-1)[cells] = steps * np.uint8(STEP)
        self.levels = inflate(arrays["levels"])
        self._common = KeyTable(arrays["common"])

    @cached_property
    def _rare(self) -> KeyTable:
        return KeyTable(self._arrays["rare"])

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The row of each word, from its key in `Strings.keys`."""
        rows = self._common[keys].astype(np.intp)
        if len(others := (rows >= len(self.rows)).nonzero()[0]):
            found = self._rare[keys.take(others)]
            rows[others] = found * (found < self._shared)
        return rows
