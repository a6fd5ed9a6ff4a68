"""The lexicons of a format 1 file.

A word has a row of *penalties*, one byte a language: how far that language's log-probability
falls short of the best, in tenths of a nat.

The words themselves are not stored. A word is the top 31 bits of its key, and for each group of
languages it points to a shared row. A file holds a count for each upper half of the sorted keys,
and the steps between their lower halves.
"""

import numpy as np

from jaxlang.data.packing import unpack
from jaxlang.detector.lexicon import NAT
from jaxlang.detector.strings import Strings

COMMON, RARE = "common", "rare"  # The detector's two lexicons, as its file names them.
IMPOSSIBLE = 255  # The language is not written in the word's script.


def penalties_of(scores: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Rows of log-probabilities, known up to a constant, as penalties."""
    best = np.where(possible, scores, -np.inf).max(1, keepdims=True)
    penalties = np.clip(np.rint((best - scores) * NAT), 0, IMPOSSIBLE - 1)
    return np.where(possible, penalties, IMPOSSIBLE).astype(np.uint8)


class Lexicon:
    def __init__(self, keys: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> None:
        """`keys` are sorted and distinct. A word has a code for each group of columns."""
        self.keys, self.codes, self.rows = keys, codes, rows
        groups, self._languages = codes.shape[1], rows.shape[1]
        padded = np.pad(rows, ((0, 0), (0, -self._languages % groups)))
        self._pieces = np.concatenate(np.split(padded, groups, axis=1))
        self._offsets = np.arange(groups) * len(rows)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], name: str) -> "Lexicon":
        counts, steps, codes = (
            unpack(arrays[f"{name}.{part}"]) for part in ("counts", "steps", "codes")
        )
        keys = np.repeat(np.arange(len(counts), dtype=np.uint32) << 16, counts)
        keys |= steps.cumsum(dtype=np.uint16)
        return cls(keys, codes.reshape(-1, len(keys)).T, arrays[f"{name}.rows"])

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The position of each key from `Strings.keys`, and whether it is there."""
        positions = self.keys.searchsorted(keys >> 1)
        return positions, self.keys.take(positions, mode="clip") == keys >> 1

    def penalties(self, positions: np.ndarray) -> np.ndarray:
        codes = self.codes.T.take(positions, axis=1, mode="clip").T
        pieces = self._pieces.take(codes + self._offsets, axis=0)
        return pieces.reshape(len(positions), len(self._offsets) * pieces.shape[2])[
            :, : self._languages
        ]

    def look_up(self, words: Strings) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties, and whether it is known. An unknown word's row means nothing."""
        positions, known = self.find(words.keys())
        return self.penalties(positions), known
