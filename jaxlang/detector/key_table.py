"""A map from keys to numbers that stores no keys: a binary fuse table (Graf and Lemire, 2022).

A key's number is the XOR of the key and three cells. Any other key gets a random number, which is
seldom one in use, since a cell has many more bits than the numbers need.
"""

import numpy as np

_MIXERS = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xD6E8FEB86659FD93)
_SEGMENTS = np.arange(3)[:, None]
_SHIFTS = np.array([[0], [13], [26]])


def segment_length(cells: int) -> int:
    """A key's cells lie in three neighbouring segments, each of this many cells."""
    return 1 << min(cells.bit_length() * 5 // 9, 13)


def cell_positions(keys: np.ndarray, cells: int) -> np.ndarray:
    """[3, key], in a table of `cells` cells, a whole number of segments."""
    length, hashes = segment_length(cells), keys * _MIXERS[0]
    hashes ^= hashes >> 32
    hashes *= _MIXERS[1]
    first = ((hashes >> 40) * (cells // length - 2) >> 24).view(np.int64)
    return (first + _SEGMENTS) * length + (hashes.view(np.int64) >> _SHIFTS & length - 1)


class KeyTable:
    """Looks up the numbers of an array of keys.

    Args:
        stored: [cell, byte], least significant first.
    """

    def __init__(self, stored: np.ndarray) -> None:
        cells, width = stored.shape
        padded = np.concatenate([stored.ravel(), np.zeros(4, np.uint8)])
        self._cells = np.ndarray(cells, "<u4", padded, strides=width).copy()
        self._mask = np.uint32(256**width - 1)

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        first, second, third = self._cells.take(cell_positions(keys, len(self._cells)))
        return (keys ^ first ^ second ^ third) & self._mask
