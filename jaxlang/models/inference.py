"""Running a model over any number of rows with one compiled shape."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, Int


@jax.jit
def classify(model: Any, tokens: Int[Array, "batch time"]) -> Float[Array, "batch classes"]:
    return model(tokens)


def in_batches(
    function: Callable[..., Any], model: Any, *columns: np.ndarray, size: int = 512
) -> Any:
    """`function(model, *columns)` as NumPy arrays, computed `size` rows at a time."""
    rows, results = len(columns[0]), []
    for start in range(0, rows, size):
        batch = [column[start : start + size] for column in columns]
        margins = [[(0, size - len(part))] + [(0, 0)] * (part.ndim - 1) for part in batch]
        results.append(function(model, *map(np.pad, batch, margins)))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:rows], *results)
