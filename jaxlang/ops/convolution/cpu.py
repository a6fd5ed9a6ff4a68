"""Convolutions for CPUs, which keep their responses in cache."""

from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Int

from jaxlang.ops.by_length import map_groups
from jaxlang.ops.convolution.windows import (
    Kernels,
    as_one_kernel,
    first_tap,
    im2col,
    shifted,
    with_zero_row,
)
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.indexing import add_rows, read_slot, take_rows
from jaxlang.ops.softmax import EXCLUDED

_CACHED_RESPONSES = 1 << 17
_FEWEST_ROWS, _GROUP_ROWS = 16, 64


def matmul_for_each_kernel(x: Array, kernels: Kernels) -> Array:
    """For a lone word, joining the kernels would take longer than using them."""
    taps, width = max(map(len, kernels)), x.shape[-1]
    windows = im2col(x, taps)
    responses = [
        windows[..., first_tap(k, taps) * width :][..., : len(k) * width] @ lax.collapse(k, 0, 2)
        for k in kernels
    ]
    return jnp.concatenate(responses, axis=-1)


def fold(inputs: Lookup, kernels: Kernels, mask: Array) -> tuple[list[Array], Array]:
    """For each tap, a table of its response to each token; and the tokens to look up."""
    kernel = as_one_kernel(kernels)
    table, tokens = with_zero_row(inputs, mask, len(kernel))
    return [table @ tap for tap in kernel], tokens


def look_up_windows(tables: list[Array], tokens: Array) -> Array:
    """The convolution, from what `fold` gives."""
    first, *others = map(take_rows, tables, shifted(tokens, len(tables)))
    return sum(others, first)


def _max_and_argmax(x: Array, mask: Array) -> tuple[Array, Int[Array, "batch width"]]:
    """Spelt out step by step, since XLA on a CPU fuses that and does not fuse a reduction."""
    steps = [x[:, t] + jnp.where(mask[:, t, None], 0, EXCLUDED) for t in range(x.shape[1])]
    highest = reduce(jnp.maximum, steps)
    positions = [jnp.where(step == highest, t, len(steps) - 1) for t, step in enumerate(steps)]
    return highest, reduce(jnp.minimum, positions)


def _forward(tables: list[Array], tokens: Array, mask: Array) -> tuple[Array, Any]:
    """A few rows at a time, so that their responses never leave the cache."""
    most = max(_CACHED_RESPONSES // (mask.shape[1] * tables[0].shape[1]), 1)
    chunks = -(-len(mask) // most)
    rows = -(-len(mask) // chunks)

    def chunked(grid: Array) -> Array:
        return jnp.pad(grid, ((0, chunks * rows - len(mask)), (0, 0))).reshape(chunks, rows, -1)

    def visit(chunk: tuple[Array, Array]) -> tuple[Array, Array]:
        responses = lax.optimization_barrier(look_up_windows(tables, chunk[0]))
        return _max_and_argmax(responses, chunk[1])

    results = lax.map(visit, (chunked(tokens), chunked(mask)))
    highest, argmax = (part.reshape(chunks * rows, -1)[: len(mask)] for part in results)
    return highest, (tables, tokens, argmax)


@jax.custom_vjp
def folded_max(tables: list[Array], tokens: Array, mask: Array) -> Array:
    """Prediction needs no argmax, so it keeps a running maximum and stops where the words do."""
    if len(mask) < _FEWEST_ROWS:
        return _forward(tables, tokens, mask)[0]
    features, dtype = tables[0].shape[1], tables[0].dtype

    def scan_group(rows: Array, length: Array) -> Array:
        steps, shifts = tokens[rows].T, jnp.where(mask[rows], 0, EXCLUDED).T.astype(dtype)

        def step(time: Array, best: Array) -> Array:
            window = [read_slot(steps, time + tap) for tap in range(len(tables))]
            response = lax.optimization_barrier(sum(map(take_rows, tables, window)))
            return jnp.maximum(best, response + read_slot(shifts, time)[:, None])

        return lax.fori_loop(0, length, step, jnp.full((len(rows), features), EXCLUDED, dtype))

    return map_groups(scan_group, mask, _GROUP_ROWS)


def _backward(saved: Any, d_highest: Array) -> tuple[list[Array], None, None]:
    """Only the winning window of each filter has a gradient: one number a tap."""
    tables, tokens, argmax = saved
    features = argmax.shape[1]
    starts = argmax + jnp.arange(len(tokens))[:, None] * tokens.shape[1]
    d_tables = []
    for tap, table in enumerate(tables):
        cells = take_rows(tokens.ravel(), starts + tap) * features + jnp.arange(features)[None]
        summed = add_rows(jnp.zeros(table.size, jnp.float32), cells.ravel(), d_highest.ravel())
        d_tables.append(summed.reshape(table.shape).astype(table.dtype))
    return d_tables, None, None


folded_max.defvjp(_forward, _backward)
