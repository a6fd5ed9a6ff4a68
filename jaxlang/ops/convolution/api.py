"""Filters of several widths over a sequence, and their strongest responses."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.by_length import map_groups
from jaxlang.ops.dispatch import current_form, on_gpu
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.indexing import add_rows, read_slot, take_rows
from jaxlang.ops.pooling import masked_max, max_and_place
from jaxlang.ops.softmax import EXCLUDED

Kernels = Sequence[Float[Array, "_taps width filters"]]
_CACHED_RESPONSES = 1 << 17
_FEWEST_ROWS, _MOST_ROWS, _WIDE = 16, 64, 512
_FEW_POSITIONS, _MANY_POSITIONS = 64, 1 << 15


def ngram_convolution(
    inputs: Lookup, kernels: Kernels, mask: Bool[Array, "batch time"]
) -> Float[Array, "batch time features"]:
    """Every kernel's response to the window centred on each position, side by side.

    Masked positions, and those past either end, count as zero vectors.
    """
    if _folds(inputs):
        return _responses(*_fold(inputs, kernels, mask))
    x = jnp.where(mask[..., None], inputs.dense(), 0)
    # A GPU's own convolution takes more launches than a product, but copies no windows.
    if current_form() == "plain" or (on_gpu() and mask.size >= _MANY_POSITIONS):
        layout = ("NWC", "WIO", "NWC")
        responses = [
            lax.conv_general_dilated(x, k, (1,), "SAME", None, None, layout) for k in kernels
        ]
        return jnp.concatenate(responses, axis=-1)
    # Products, since the gradient of lax.conv is slow inside a scanned step.
    taps, width = max(map(len, kernels)), x.shape[-1]
    windows = jnp.concatenate(_taps(_with_margins(x, taps, 0), taps), axis=-1)
    if current_form() == "accelerator" or mask.size > _FEW_POSITIONS:
        return windows @ lax.collapse(_as_one_kernel(kernels), 0, 2)
    # For a lone word, joining the kernels would take longer than using them.
    responses = [
        windows[..., _first_tap(k, taps) * width :][..., : len(k) * width] @ lax.collapse(k, 0, 2)
        for k in kernels
    ]
    return jnp.concatenate(responses, axis=-1)


def strongest_ngrams(
    inputs: Lookup, kernels: Kernels, mask: Bool[Array, "batch time"]
) -> Float[Array, "batch features"]:
    """`masked_max` of `ngram_convolution`."""
    if _folds(inputs):
        return _strongest(*_fold(inputs, kernels, mask), mask)
    return masked_max(ngram_convolution(inputs, kernels, mask), mask)


def _first_tap(kernel: Array, taps: int) -> int:
    """Where a kernel starts in a window of `taps` with the same centre."""
    return (taps - 1) // 2 - (len(kernel) - 1) // 2


def _as_one_kernel(kernels: Kernels) -> Array:
    """The kernels padded with zeros to the widest."""
    taps = max(map(len, kernels))
    padded = []
    for kernel in kernels:
        before = _first_tap(kernel, taps)
        padded.append(jnp.pad(kernel, ((before, taps - len(kernel) - before), (0, 0), (0, 0))))
    return jnp.concatenate(padded, axis=-1)


def _with_margins(sequence: Array, taps: int, fill: int) -> Array:
    margins = [(0, 0), ((taps - 1) // 2, taps // 2), (0, 0)][: sequence.ndim]
    return jnp.pad(sequence, margins, constant_values=fill)


def _taps(with_margins: Array, taps: int) -> list[Array]:
    """The sequence as each tap of the window sees it."""
    time = with_margins.shape[1] - taps + 1
    return [with_margins[:, tap : tap + time] for tap in range(taps)]


def _folds(inputs: Lookup) -> bool:
    return current_form() == "cpu" and inputs.worth_folding()


def _fold(inputs: Lookup, kernels: Kernels, mask: Array) -> tuple[list[Array], Array]:
    """With the embedding folded into the filters, each tap is a table to look tokens up in."""
    table, tokens = inputs.flat()
    kernel, zero_row = _as_one_kernel(kernels), len(table)
    tables = [jnp.pad(table, ((0, 1), (0, 0))) @ tap for tap in kernel]
    return tables, _with_margins(jnp.where(mask, tokens, zero_row), len(kernel), zero_row)


def _responses(tables: list[Array], tokens: Array) -> Array:
    first, *others = map(take_rows, tables, _taps(tokens, len(tables)))
    return sum(others, first)


def _strongest_and_place(tables: list[Array], tokens: Array, mask: Array) -> tuple[Array, Array]:
    """A few rows at a time, so that their responses never leave the cache."""
    most = max(_CACHED_RESPONSES // (mask.shape[1] * tables[0].shape[1]), 1)
    chunks = -(-len(mask) // most)
    rows = -(-len(mask) // chunks)

    def chunked(grid: Array) -> Array:
        return jnp.pad(grid, ((0, chunks * rows - len(mask)), (0, 0))).reshape(chunks, rows, -1)

    def visit(chunk: tuple[Array, Array]) -> tuple[Array, Array]:
        return max_and_place(lax.optimization_barrier(_responses(tables, chunk[0])), chunk[1])

    results = lax.map(visit, (chunked(tokens), chunked(mask)))
    return jax.tree.map(lambda part: part.reshape(chunks * rows, -1)[: len(mask)], results)


@jax.custom_vjp
def _strongest(tables: list[Array], tokens: Array, mask: Array) -> Array:
    """With no place to keep, a running maximum is cheap, and it can stop where the words do."""
    if len(mask) < _FEWEST_ROWS:
        return _strongest_and_place(tables, tokens, mask)[0]
    features, dtype = tables[0].shape[1], tables[0].dtype

    def scan_group(rows: Array, length: Array) -> Array:
        steps, shifts = tokens[rows].T, jnp.where(mask[rows], 0, EXCLUDED).T.astype(dtype)

        def step(time: Array, best: Array) -> Array:
            window = [read_slot(steps, time + tap) for tap in range(len(tables))]
            response = lax.optimization_barrier(sum(map(take_rows, tables, window)))
            return jnp.maximum(best, response + read_slot(shifts, time)[:, None])

        return lax.fori_loop(0, length, step, jnp.full((len(rows), features), EXCLUDED, dtype))

    return map_groups(scan_group, mask, _MOST_ROWS if features < _WIDE else _FEWEST_ROWS)


def _forward(tables: list[Array], tokens: Array, mask: Array) -> tuple[Array, Any]:
    strongest, place = _strongest_and_place(tables, tokens, mask)
    return strongest, (tables, tokens, place)


def _backward(saved: Any, d_strongest: Array) -> tuple[list[Array], None, None]:
    """Only the winning window of each filter has a gradient: one number a tap."""
    tables, tokens, place = saved
    features = place.shape[1]
    starts = place + jnp.arange(len(tokens))[:, None] * tokens.shape[1]
    d_tables = []
    for tap, table in enumerate(tables):
        cells = take_rows(tokens.ravel(), starts + tap) * features + jnp.arange(features)[None]
        summed = add_rows(jnp.zeros(table.size, jnp.float32), cells.ravel(), d_strongest.ravel())
        d_tables.append(summed.reshape(table.shape).astype(table.dtype))
    return d_tables, None, None


_strongest.defvjp(_forward, _backward)
