"""Running a model for prediction."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from jaxlang.ops.by_length import map_buckets
from jaxlang.ops.compiler import tuned_jit


def classify(model: Any, tokens: Int[Array, "batch time"]) -> Float[Array, "batch classes"]:
    """`model(tokens)`, but faster for a large batch on a CPU, where it groups the rows by length.

    Args:
        model: A `Classifier` that is not in training mode.
        tokens: Token ids, padded with 0.

    Returns:
        The logits. Those of a row that is all padding mean nothing.
    """
    return map_buckets(model, tokens, cut=not model.skips_padding)


@cache
def _compiled(function: Callable[..., Any], structure: Any) -> Any:
    return tuned_jit(lambda leaves, *inputs: function(structure.unflatten(leaves), *inputs))


def compile_predictor(function: Callable[..., Any], model: Any) -> partial[Any]:
    """`function(model, *inputs)` under jit, with the model flattened once, not on each call."""
    leaves, structure = jax.tree.flatten(model)
    return partial(_compiled(function, structure), leaves)


def start_batches(
    predict: Callable[..., Any], *columns: np.ndarray, size: int
) -> Callable[[], Any]:
    """Queue `in_batches` on the device. The function that comes back waits for the result."""
    rows, results = len(columns[0]), []
    for start in range(0, rows, size):
        batch = [column[start : start + size] for column in columns]
        if (missing := size - len(batch[0])) > 0:
            batch = [np.concatenate([p, np.zeros((missing, *p.shape[1:]), p.dtype)]) for p in batch]
        results.append(predict(*batch))
    return lambda: jax.tree.map(lambda *parts: np.concatenate(parts)[:rows], *results)


def in_batches(predict: Callable[..., Any], *columns: np.ndarray, size: int = 512) -> Any:
    """`predict(*columns)` as NumPy arrays, in batches of one compiled size."""
    return start_batches(predict, *columns, size=size)()


def rate(predict: Callable[[], np.ndarray]) -> float:
    """Rows a second, in the fastest of a few calls. The first may compile."""
    return len(predict()) / min(timeit.repeat(predict, number=1, repeat=3))
