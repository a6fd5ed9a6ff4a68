"""The recurrence for CPUs: a loop over tiles that skips padding.

A tile is one time step of a group of rows of similar length. Tiles of pure padding are never
visited. The loop's length thus depends on the mask, so its gradient is written by hand.

Each gate is an array of its own, since XLA does not vectorise arithmetic fused with a join.
"""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.cells import Cell
from jaxlang.ops.indexing import add_rows, read_slot, set_rows, take_rows, write_slot

_WIDE = 256
_RUN_ROWS = 128


class _Tiles(NamedTuple):
    sources: Int[Array, "tiles rows"]  # Rows of the drive table.
    targets: Int[Array, "tiles rows"]  # Flat positions of the output; past its end for padding.
    real: Bool[Array, "tiles rows 1"]
    starts_group: Bool[Array, " tiles"]


def _group_size(batch: int, width: int) -> int:
    """Small groups skip more padding; large ones spread the cost of reading a wide kernel."""
    wanted = max(min(batch // 8, 256), width if width >= _WIDE else 32)
    groups = -(-batch // wanted)
    return -(-batch // groups)


def _run_length(rows: int) -> int:
    """Tiles that add to the kernel's gradient together: the sum costs as much as a thin product."""
    return max(_RUN_ROWS // rows, 1)


def _plan(index: Array, mask: Array, width: int, reverse: bool) -> tuple[_Tiles, Array]:
    """The tiles in the order of their visits, and how many of them to visit."""
    batch, time = mask.shape
    rows = _group_size(batch, width)
    groups = -(-batch // rows)
    order = jnp.argsort(-mask.sum(1, dtype=jnp.int32)) if groups > 1 else jnp.arange(batch)

    def tiled(grid: Array) -> Array:
        grid = jnp.pad(grid[order], ((0, groups * rows - batch), (0, 0)))
        grid = grid[:, ::-1] if reverse else grid
        return grid.reshape(groups, rows, time).swapaxes(1, 2).reshape(groups * time, rows)

    real = tiled(mask)
    targets = jnp.where(real, tiled(jnp.arange(mask.size).reshape(mask.shape)), mask.size)
    needed = real.any(1)
    slots = len(real) + -len(real) % _run_length(rows)
    visits, count = jnp.flatnonzero(needed, size=slots), needed.sum(dtype=jnp.int32)
    starts_group = jnp.diff(visits // time, prepend=-1) != 0
    return _Tiles(tiled(index)[visits], targets[visits], real[visits, :, None], starts_group), count


def _forward(
    cell: Cell, reverse: bool, table: Array, index: Array, kernel: Array, bias: Array, mask: Array
) -> tuple[Array, Any]:
    width = len(kernel)
    tiles, count = _plan(index, mask, width, reverse)
    tables = cell.split(table)

    def visit(slot: Array, carry: Any) -> Any:
        state, outputs, history = carry
        tile = read_slot(tiles, slot)
        state = tuple(jnp.where(tile.starts_group, 0, part) for part in state)
        drive = [take_rows(gate, tile.sources) for gate in tables]
        feedback = cell.split(state[0] @ kernel + bias)
        history = write_slot(history, slot, (feedback, state))
        state = cell.step(tile.real, drive, feedback, state)
        return state, set_rows(outputs, tile.targets, state[0]), history

    stack = jnp.zeros((*tiles.sources.shape, width), kernel.dtype)
    start = (
        (stack[0],) * cell.states,
        jnp.zeros((mask.size, width), kernel.dtype),
        ([stack] * cell.gates, (stack,) * cell.states),
    )
    _, outputs, history = lax.fori_loop(0, count, visit, start)
    return outputs.reshape(*mask.shape, width), (tiles, count, tables, kernel, history)


def _backward(cell: Cell, reverse: bool, saved: Any, d_outputs: Array) -> tuple[Array | None, ...]:
    tiles, count, tables, kernel, history = saved
    d_outputs = d_outputs.reshape(-1, len(kernel))
    # Joining the gates costs a copy, which one wide product repays only in a wide layer.
    joins = len(kernel) >= _WIDE
    transposed = [kernel.T] if joins else [gate.T for gate in cell.split(kernel)]
    run = _run_length(tiles.real.shape[1])

    def visit(slot: Array, d_state: Any, d_tables: Any) -> Any:
        tile, (feedback, state) = read_slot((tiles, history), slot)
        drive = [take_rows(gate, tile.sources) for gate in tables]
        d_output = jnp.where(tile.real, take_rows(d_outputs, tile.targets), 0)
        _, pull_back = jax.vjp(partial(cell.step, tile.real), drive, feedback, state)
        d_drive, d_feedback, d_state = pull_back((d_state[0] + d_output, *d_state[1:]))
        d_feedback = [jnp.hstack(lax.optimization_barrier(d_feedback))] if joins else d_feedback
        d_state = (sum(map(jnp.matmul, d_feedback, transposed), d_state[0]), *d_state[1:])
        return (
            tuple(jnp.where(tile.starts_group, 0, part) for part in d_state),
            jax.tree.map(lambda d, rows: add_rows(d, tile.sources, rows), d_tables, d_drive),
            d_feedback,
        )

    def visit_run(visited: Array, carry: Any) -> Any:
        d_state, d_tables, d_kernels, d_biases = carry
        first = ((count - 1) // run - visited) * run
        last = jnp.minimum(count - first, run) - 1

        def visit_and_keep(i: Array, carry: Any) -> Any:
            *onward, d_feedback = visit(first + last - i, *carry[:2])
            return *onward, write_slot(carry[2], last - i, d_feedback)

        if run == 1:
            d_state, d_tables, kept = visit(first, d_state, d_tables)
        else:
            kept = [jnp.zeros((run, len(d_state[0]), len(t)), kernel.dtype) for t in transposed]
            start = d_state, d_tables, kept
            d_state, d_tables, kept = lax.fori_loop(0, last + 1, visit_and_keep, start)
            kept = [lax.collapse(gate, 0, 2) for gate in kept]
        inputs = lax.dynamic_slice_in_dim(history[1][0], first, run, allow_negative_indices=False)
        inputs = lax.optimization_barrier(lax.collapse(inputs, 0, 2).T)
        return (
            d_state,
            d_tables,
            jax.tree.map(lambda d, gate: d + (inputs @ gate).astype(d.dtype), d_kernels, kept),
            jax.tree.map(lambda d, gate: d + gate.astype(d.dtype), d_biases, kept),
        )

    state = read_slot(history[1], 0)
    zeros = partial(jnp.zeros, dtype=jnp.float32)
    totals = (
        [zeros(table.shape) for table in tables],
        [zeros(part.shape[::-1]) for part in transposed],
        [zeros((run * len(state[0]), len(part))) for part in transposed],
    )
    start = jax.tree.map(jnp.zeros_like, state), *totals
    _, *totals = lax.fori_loop(0, -(-count // run), visit_run, start)
    d_table, d_kernel, d_bias = (jnp.hstack(gates).astype(kernel.dtype) for gates in totals)
    return d_table, None, d_kernel, d_bias.sum(0), None


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def tiled_recurrence(
    cell: Cell,
    reverse: bool,
    table: Float[Array, "rows gates*width"],
    index: Int[Array, "batch time"],
    kernel: Float[Array, "width gates*width"],
    bias: Float[Array, " gates*width"],
    mask: Bool[Array, "batch time"],
) -> Float[Array, "batch time width"]:
    """`recurrence` over the drive `table[index]`."""
    return _forward(cell, reverse, table, index, kernel, bias, mask)[0]


tiled_recurrence.defvjp(_forward, _backward)
