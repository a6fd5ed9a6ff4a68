"""Running a model for prediction."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, Int


def classify(model: Any, tokens: Int[Array, "batch time"]) -> Float[Array, "batch classes"]:
    return model(tokens)


@cache
def _compiled(function: Callable[..., Any], structure: Any) -> Any:
    return jax.jit(lambda leaves, *inputs: function(structure.unflatten(leaves), *inputs))


def compile_predictor(function: Callable[..., Any], model: Any) -> partial[Any]:
    """`function(model, *inputs)` under jit, with the model flattened once, not on each call."""
    leaves, structure = jax.tree.flatten(model)
    return partial(_compiled(function, structure), leaves)


def in_batches(predict: Callable[..., Any], *columns: np.ndarray, size: int = 512) -> Any:
    """`predict(*columns)` as NumPy arrays, in batches of one compiled size."""
    rows, results = len(columns[0]), []
    for start in range(0, rows, size):
        batch = [column[start : start + size] for column in columns]
        if (missing := size - len(batch[0])) > 0:
            batch = [np.pad(part, [(0, missing)] + [(0, 0)] * (part.ndim - 1)) for part in batch]
        results.append(predict(*batch))
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:rows], *results)


def rate(predict: Callable[[], np.ndarray]) -> float:
    """Rows a second, in the fastest of a few calls. The first may compile."""
    return len(predict()) / min(timeit.repeat(predict, number=1, repeat=3))
