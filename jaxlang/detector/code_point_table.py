"""A rule about one character, applied to whole arrays of code points."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from jaxlang.data.vocabulary import CODE_POINTS


class CodePointTable:
    """The rule runs once for each character, when it first turns up.

    >>> CodePointTable(str.isupper, np.uint8)[np.array([97, 65, 97])].tolist()
    [0, 1, 0]
    """

    def __init__(self, rule: Callable[[str], int], dtype: DTypeLike) -> None:
        self.rule, self.dtype = rule, dtype

    @cached_property
    def _known(self) -> np.ndarray:
        """One more than each answer, so that zero stands for none yet."""
        return np.zeros(CODE_POINTS, self.dtype)

    def __getitem__(self, points: np.ndarray) -> np.ndarray:
        found = self._known.take(points)
        if not found.all():
            for point in np.unique(points[found == 0]).tolist():
                self._known[point] = self.rule(chr(point)) + 1
            found = self._known.take(points)
        return found - 1
