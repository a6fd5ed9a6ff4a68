"""A compact map from words to what each says about its language.

Evidence is a row of *penalties*, one byte a language: how far that language's log-probability
falls short of the best, in tenths of a nat. Whole numbers add up the same in any order, which
keeps a text's answer the same alone and in a batch.

The words themselves are not stored. A word is 31 bits of its CRC-32, and for each group of
languages it points to a shared row. A file holds a count for each upper half of the sorted keys,
and the steps between their lower halves.
"""

import zlib
from collections.abc import Sequence

import numpy as np

from jaxlang.predict.packing import pack, unpack

COMMON, RARE = "common", "rare"  # The detector's two lexicons, as its file names them.
NAT = 10
IMPOSSIBLE = 255  # The language is not written in the word's script.
_ARRAYS = ("counts", "steps", "codes", "rows")
_WORTH_SORTING = 2_000
_SHORTEST_PART, _LONGEST_PART = 3, 16


def word_keys(words: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint32, len(words)) >> 1


def penalties_of(scores: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Rows of log-probabilities, known up to a constant, as penalties."""
    best = np.where(possible, scores, -np.inf).max(1, keepdims=True)
    penalties = np.clip(np.rint((best - scores) * NAT), 0, IMPOSSIBLE - 1)
    return np.where(possible, penalties, IMPOSSIBLE).astype(np.uint8)


class Lexicon:
    def __init__(self, keys: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> None:
        """`keys` are sorted and distinct; `codes` and `rows` are as `share_rows` gives them."""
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

    def _find(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        keys = word_keys(words)
        if len(keys) < _WORTH_SORTING:
            places = self.keys.searchsorted(keys)
        else:
            # In sorted order, successive searches touch the same memory.
            order, places = keys.argsort(), np.empty(len(keys), np.intp)
            places[order] = self.keys.searchsorted(keys[order])
        return places, self.keys.take(places, mode="clip") == keys

    def _penalties(self, places: np.ndarray) -> np.ndarray:
        codes = self.codes.T.take(places, axis=1, mode="clip").T
        pieces = self._pieces.take(codes + self._offsets, axis=0)
        return pieces.reshape(len(places), len(self._offsets) * pieces.shape[2])[
            :, : self._languages
        ]

    def look_up(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties, and whether it is known. An unknown word's row means nothing."""
        places, known = self._find(words)
        return self._penalties(places), known

    def longest_parts(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The penalties and lengths of the longest known words that start and that end each word.

        They are the stem of an inflected form, or the two ends of a compound. Length 0 is none.
        """
        places, lengths = np.zeros((len(words), 2), np.intp), np.zeros((len(words), 2), np.uint8)
        sizes = np.fromiter(map(len, words), np.int64, len(words))
        for length in range(min(_LONGEST_PART, sizes.max() - 1), _SHORTEST_PART - 1, -1):
            for side, cut in enumerate((slice(length), slice(-length, None))):
                (rows,) = ((sizes > length) & (lengths[:, side] == 0)).nonzero()
                found, known = self._find([words[row][cut] for row in rows.tolist()])
                places[rows[known], side], lengths[rows[known], side] = found[known], length
        return self._penalties(places.ravel()).reshape(len(words), 2, -1), lengths
