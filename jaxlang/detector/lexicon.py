"""A compact map from words to their scores for each language.

A word has a row of *penalties*, one byte a language: how far that language's log-probability
falls short of the best, in tenths of a nat. Whole numbers add up the same in any order, which
keeps a text's answer the same alone and in a batch.

The words themselves are not stored. A word is its key from `Strings.keys`, and for each group of
languages it points to a shared row. A file holds a count for each upper half of the sorted keys,
and the steps between their lower halves.
"""

from functools import cached_property

import numpy as np

from jaxlang.data.packing import pack, unpack
from jaxlang.detector.strings import Strings

COMMON, RARE = "common", "rare"  # The detector's two lexicons, as its file names them.
NAT = 10
IMPOSSIBLE = 255  # The language is not written in the word's script.
_ARRAYS = ("counts", "steps", "codes", "rows")
_WORTH_AN_INDEX = 256


def penalties_of(scores: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Rows of log-probabilities, known up to a constant, as penalties."""
    best = np.where(possible, scores, -np.inf).max(1, keepdims=True)
    penalties = np.clip(np.rint((best - scores) * NAT), 0, IMPOSSIBLE - 1)
    return np.where(possible, penalties, IMPOSSIBLE).astype(np.uint8)


class Lexicon:
    def __init__(self, keys: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> None:
        """`keys` are sorted and distinct; `codes` and `rows` are as `quantise_rows` gives them."""
        self.keys, self.codes, self.rows = keys, codes, rows
        groups, self._languages = codes.shape[1], rows.shape[1]
        padded = np.pad(rows, ((0, 0), (0, -self._languages % groups)))
        self._pieces = np.concatenate(np.split(padded, groups, axis=1))
        self._offsets = np.arange(groups) * len(rows)

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], name: str) -> "Lexicon":
        counts, steps, codes = (unpack(arrays[f"{name}.{part}"]) for part in _ARRAYS[:-1])
        keys = np.repeat(np.arange(len(counts), dtype=np.uint32) << 16, counts)
        keys |= steps.cumsum(dtype=np.uint16)
        return cls(keys, codes.reshape(-1, len(keys)).T, arrays[f"{name}.rows"])

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        steps = np.diff(self.keys, prepend=0)  # Only their lower halves are packed.
        packed = map(pack, (np.bincount(self.keys >> 16), steps, self.codes.T.ravel()))
        arrays = zip(_ARRAYS, (*packed, self.rows), strict=True)
        return {f"{name}.{part}": array for part, array in arrays}

    @cached_property
    def _index(self) -> tuple[int, np.ndarray]:
        """Where the keys with the same top bits start. There is about one key for each."""
        shift = 31 - len(self.keys).bit_length()
        counts = np.bincount(self.keys >> shift, minlength=1 << 31 - shift)
        return shift, (counts.cumsum() - counts).astype(np.int32)

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each key's position, and whether it is there."""
        if len(keys) < _WORTH_AN_INDEX:
            positions = self.keys.searchsorted(keys)
        else:
            # A binary search waits for memory at each step; here all the keys step together.
            shift, starts = self._index
            positions = starts.take(keys >> shift)
            within = np.minimum(keys, self.keys[-1])
            (rows,) = (self.keys.take(positions, mode="clip") < within).nonzero()
            while len(rows):
                positions[rows] = further = positions[rows] + 1
                rows = rows[self.keys.take(further) < within[rows]]
        return positions, self.keys.take(positions, mode="clip") == keys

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
