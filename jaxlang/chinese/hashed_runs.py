"""A small number for each of many short runs of tokens, which are stored as 32-bit hashes."""

from typing import NamedTuple

import numpy as np

from jaxlang.data.packing import pack, unpack

_MULTIPLIER = np.uint32(0x9E3779B1)


def extend_hash(hashes: np.ndarray | int, tokens: np.ndarray) -> np.ndarray:
    """The hash of a run that is one token longer. That of the empty run is 0."""
    mixed = (hashes + tokens.astype(np.uint32)) * _MULTIPLIER
    return (mixed ^ mixed >> 15) * _MULTIPLIER


def hash_rows(rows: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(rows), np.uint32)
    for column in rows.T:
        hashes = extend_hash(hashes, column)
    return hashes


class HashedRuns(NamedTuple):
    hashes: np.ndarray  # Sorted.
    values: np.ndarray

    def get(self, hashes: np.ndarray) -> np.ndarray:
        """0 for an unknown run."""
        if not len(self.hashes):
            return np.zeros(hashes.shape, self.values.dtype)
        at = self.hashes.searchsorted(hashes).clip(max=len(self.hashes) - 1)
        return self.values[at] * (self.hashes[at] == hashes)

    def to_arrays(self, prefix: str) -> dict[str, np.ndarray]:
        high = np.diff(self.hashes >> 16, prepend=np.uint32(0))
        parts = {"high": high, "low": self.hashes & 0xFFFF, "values": self.values}
        return {prefix + name: pack(values) for name, values in parts.items()}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], prefix: str) -> "HashedRuns":
        high, low, values = (unpack(arrays[prefix + name]) for name in ("high", "low", "values"))
        return cls(high.cumsum(dtype=np.uint32) << 16 | low, values)
