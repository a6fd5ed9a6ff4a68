"""A rule about one character, applied to whole arrays of code points."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from jaxlang.data.vocabulary import CODE_POINTS


class CodePointTable:
    """The rule, which never gives 0, runs once for each character, when it first turns up.

    >>> CodePointTable(lambda c: 1 + c.isupper(), np.uint8)[np.array([97, 65, 97])].tolist()
    [1, 2, 1]
    """

    def __init__(self, rule: Callable[[str], int], dtype: DTypeLike) -> None:
        self.rule, self.dtype = rule, dtype

    @cached_property
    def _known(self) -> np.ndarray:
        return np.zeros(CODE_POINTS, self.dtype)

    def __getitem__(self, points: np.ndarray) -> np.ndarray:
        found = self._known.take(points)
        if np.count_nonzero(found) < found.size:
            for point in set(points[found == 0].tolist()):
                self._known[point] = self.rule(chr(point))
            found = self._known.take(points)
        return found
