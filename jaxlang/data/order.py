"""The order in which examples are visited, as a pure function of how many went before.

A resumed run therefore needs no saved iterator, and a large corpus no stored permutation.
"""

import math

import numpy as np

_ROUNDS = 4


def shuffled(numbers: np.ndarray, size: int, seed: int) -> np.ndarray:
    """These items of an endless run of permutations of `range(size)`.

    >>> sorted(shuffled(np.arange(5, 10), size=5, seed=0).tolist())
    [0, 1, 2, 3, 4]
    """
    epochs, positions = np.divmod(numbers.astype(np.uint64), np.uint64(size))
    keys = _scramble(epochs + _scramble(np.array([seed + 1], np.uint64)))
    side = math.isqrt(size - 1) + 1
    positions = _feistel(positions, keys, side)
    # The square holds a few more positions than there are items; follow those until they land.
    while (outside := np.flatnonzero(positions >= size)).size:
        positions[outside] = _feistel(positions[outside], keys[outside], side)
    return positions.astype(np.int64)


def _feistel(positions: np.ndarray, keys: np.ndarray, side: int) -> np.ndarray:
    """A keyed permutation of `range(side * side)`."""
    left, right = np.divmod(positions, np.uint64(side))
    for turn in range(_ROUNDS):
        shift = (_scramble(keys + right * _ROUNDS + turn) >> 32) * side >> 32
        total = left + shift
        left, right = right, np.minimum(total, total - side)  # Unsigned, so this is total % side.
    return left * side + right


def _scramble(bits: np.ndarray) -> np.ndarray:
    bits = bits * np.uint64(0x9E3779B97F4A7C15)
    return (bits ^ (bits >> 32)) * np.uint64(0xD6E8FEB86659FD93)
