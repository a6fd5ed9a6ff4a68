"""A compact map from words to what each says about its language.

Evidence is a row of *penalties*, one byte a language: how far that language's log-probability
falls short of the best, in tenths of a nat. Whole numbers add up the same in any order, which
keeps a text's answer the same alone and in a batch.

The words themselves are not stored. A word is its CRC-32, kept as a count for each upper half
and a sorted list of lower halves, and it points to one of at most 65,536 shared rows.
"""

import zlib
from collections.abc import Sequence

import numpy as np

NAT = 10
IMPOSSIBLE = 255  # The language is not written in the word's script.
_PREFIX = "lexicon."
_WORTH_SORTING = 2_000


def word_keys(words: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint32, len(words))


def penalties_of(scores: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Rows of log-probabilities, known up to a constant, as penalties."""
    best = np.where(possible, scores, -np.inf).max(1, keepdims=True)
    penalties = np.clip(np.rint((best - scores) * NAT), 0, IMPOSSIBLE - 1)
    return np.where(possible, penalties, IMPOSSIBLE).astype(np.uint8)


class Lexicon:
    def __init__(self, keys: np.ndarray, codes: np.ndarray, rows: np.ndarray) -> None:
        """`keys` are sorted and distinct, and `rows[codes[i]]` is the evidence of `keys[i]`."""
        self.keys, self.codes, self.rows = keys, codes, rows

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Lexicon | None":
        if f"{_PREFIX}rows" not in arrays:
            return None
        counts, lower, codes, rows = (
            arrays[_PREFIX + n] for n in ("counts", "lower", "codes", "rows")
        )
        upper = np.repeat(np.arange(1 << 16, dtype=np.uint32) << 16, counts)
        return cls(np.bitwise_or(upper, lower, out=upper), codes, rows)

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            "counts": np.bincount(self.keys >> 16, minlength=1 << 16).astype(np.uint16),
            "lower": self.keys.astype(np.uint16),
            "codes": self.codes.astype(np.uint16),
            "rows": self.rows,
        }
        return {_PREFIX + name: array for name, array in arrays.items()}

    def look_up(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties, and whether it is known. An unknown word's row means nothing."""
        keys = word_keys(words)
        if len(keys) < _WORTH_SORTING:
            places = self.keys.searchsorted(keys)
        else:
            # In sorted order, successive searches touch the same memory.
            order, places = keys.argsort(), np.empty(len(keys), np.intp)
            places[order] = self.keys.searchsorted(keys[order])
        rows = self.rows.take(self.codes.take(places, mode="clip"), axis=0)
        return rows, self.keys.take(places, mode="clip") == keys
