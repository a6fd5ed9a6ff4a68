"""Many short strings as ranges of one array, so that no step loops over them in Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from jaxlang.data.vocabulary import code_points

# Saved lexicons depend on this. It is odd, so it has an inverse modulo 2**32.
_BASE = 0x9E3779B5


@lru_cache(3)
def _powers(bits: int) -> tuple[np.ndarray, np.ndarray]:
    """For each position below 2**bits: the base to the powers position + 1 and -position."""
    factors = np.repeat(np.array([[_BASE], [pow(_BASE, -1, 1 << 32)]], np.uint32), 1 << bits, 1)
    factors[1, 0] = 1
    powers, inverses = np.multiply.accumulate(factors, 1, out=factors)
    return powers, inverses


@dataclass(slots=True)
class Strings:
    """
    >>> words = Strings.of(["bus", "bahnhof", "hof"])
    >>> words[1:].tolist(), words.last(3).tolist()
    (['bahnhof', 'hof'], ['bus', 'hof', 'hof'])
    >>> len(set(words.keys())), len(set(words.last(3).keys()))
    (3, 2)
    """

    points: np.ndarray
    sums: np.ndarray  # Of the points before each position, each times a power of the base.
    rescale: np.ndarray  # What brings a difference of sums from each position back to power 1.
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def within(cls, points: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> "Strings":
        powers, inverses = _powers(max(len(points).bit_length(), 12))
        sums = np.zeros(len(points) + 1, np.uint32)
        np.add.accumulate(points * powers[: len(points)], out=sums[1:])
        return cls(points, sums, inverses, starts, ends)

    @classmethod
    def of(cls, words: Sequence[str]) -> "Strings":
        lengths = np.fromiter(map(len, words), np.intp, len(words))
        ends = np.add.accumulate(lengths)
        return cls.within(code_points("".join(words)), ends - lengths, ends)

    @classmethod
    def end_to_end(cls, lists: Sequence[Sequence[str]]) -> tuple["Strings", np.ndarray]:
        """The words of all the lists, and how many each has."""
        return cls.of(list(chain(*lists))), np.array(list(map(len, lists)), int)

    def _ranges(self, starts: np.ndarray, ends: np.ndarray) -> "Strings":
        return Strings(self.points, self.sums, self.rescale, starts, ends)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray | slice) -> "Strings":
        return self._ranges(self.starts[rows], self.ends[rows])

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def first(self, count: int | np.ndarray) -> "Strings":
        """The start of each string, which must be that long."""
        return self._ranges(self.starts, self.starts + count)

    def last(self, count: int | np.ndarray) -> "Strings":
        return self._ranges(self.ends - count, self.ends)

    def keys(self) -> np.ndarray:
        """31 bits of a polynomial hash, which costs the same for a range of any length."""
        return (self.sums[self.ends] - self.sums[self.starts]) * self.rescale[self.starts] >> 1

    def tolist(self) -> list[str]:
        lengths = self.lengths
        ends = lengths.cumsum()
        positions = np.repeat(self.ends - ends, lengths) + np.arange(lengths.sum())
        text = self.points[positions].tobytes().decode("utf-32-le", "surrogatepass")
        return list(map(text.__getitem__, map(slice, (ends - lengths).tolist(), ends.tolist())))
