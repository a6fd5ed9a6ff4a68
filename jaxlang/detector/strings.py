"""Many short strings as ranges of one array, so that no step loops over them in Python."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from jaxlang.data.vocabulary import code_points

# Saved lexicons depend on this. It is odd, so it has an inverse modulo 2**32.
BASE = 0x9E3779B5
_BLOCK = 1 << 19


def _powers(count: int) -> np.ndarray:
    """For each position: the base to the powers position + 1 and -position."""
    factors = np.repeat(np.array([[BASE], [pow(BASE, -1, 1 << 32)]], np.uint32), count, 1)
    factors[1, 0] = 1
    return np.multiply.accumulate(factors, 1, out=factors)


_kept_powers = cache(_powers)


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The numbers in each range, end to end.

    >>> ranges(np.array([5, 0]), np.array([3, 2])).tolist()
    [5, 6, 7, 0, 1]
    """
    shifts = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))


@dataclass(slots=True)
class Strings:
    """
    >>> words = Strings.of(["bus", "bahnhof", "hof"])
    >>> words[1:].tolist(), len(set(words.keys()))
    (['bahnhof', 'hof'], 3)
    """

    points: np.ndarray
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def end_to_end(cls, points: np.ndarray, lengths: np.ndarray) -> "Strings":
        ends = lengths.cumsum(dtype=np.intp)
        return cls(points, ends - lengths, ends)

    @classmethod
    def of(cls, words: Sequence[str]) -> "Strings":
        lengths = np.fromiter(map(len, words), np.intp, len(words))
        return cls.end_to_end(code_points("".join(words)), lengths)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: np.ndarray | slice) -> "Strings":
        return Strings(self.points, self.starts[rows], self.ends[rows])

    @property
    def lengths(self) -> np.ndarray:
        return self.ends - self.starts

    def compact(self) -> "Strings":
        """The same strings in an array that holds nothing else."""
        lengths = self.lengths
        return Strings.end_to_end(self.points.take(ranges(self.starts, lengths)), lengths)

    def keys(self) -> np.ndarray:
        """A 32-bit polynomial hash of each string, from one running sum over all the points."""
        size = len(self.points)
        fits = size < _BLOCK
        powers, inverses = _kept_powers(1 << size.bit_length()) if fits else _powers(size + 1)
        sums = np.zeros(size + 1, np.uint32)
        np.add.accumulate(self.points * powers[:size], out=sums[1:])
        return (sums.take(self.ends) - sums.take(self.starts)) * inverses.take(self.starts)

    def text(self) -> str:
        """The strings, each followed by a line break."""
        sizes = self.lengths + 1
        points = self.points.take(ranges(self.starts, sizes), mode="clip").astype("<u4")
        points[sizes.cumsum() - 1] = ord("\n")
        return points.tobytes().decode("utf-32-le", "surrogatepass")

    def tolist(self) -> list[str]:
        return self.text().split("\n")[:-1]
