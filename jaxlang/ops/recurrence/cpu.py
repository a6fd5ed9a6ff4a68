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

from jaxlang.ops.indexing import add_rows, read_slot, set_rows, take_rows, write_slot
from jaxlang.ops.recurrence.cells import Cell

_WIDE = 256


class _Tiles(NamedTuple):
    sources: Int[Array, "tiles rows"]  # Rows of the table.
    targets: Int[Array, "tiles rows"]  # Flat positions of the output; past its end for padding.
    valid: Bool[Array, "tiles rows 1"]
    starts_group: Bool[Array, " tiles"]


def _group_size(batch: int, width: int) -> int:
    """Small groups skip more padding; large ones spread the cost of reading a wide kernel."""
    wanted = max(min(batch // 8, 256), width if width >= _WIDE else 32)
    groups = -(-batch // wanted)
    return -(-batch // groups)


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

    valid = tiled(mask)
    targets = jnp.where(valid, tiled(jnp.arange(mask.size).reshape(mask.shape)), mask.size)
    needed = valid.any(1)
    visits, count = jnp.flatnonzero(needed, size=len(valid)), needed.sum(dtype=jnp.int32)
    starts_group = jnp.diff(visits // time, prepend=-1) != 0
    return _Tiles(
        tiled(index)[visits], targets[visits], valid[visits, :, None], starts_group
    ), count


def _gate_rows(cell: Cell, tile: _Tiles) -> list[Array]:
    """Where each gate's input projection is, once the table is viewed with a row for each gate."""
    return [tile.sources * cell.gates + gate for gate in range(cell.gates)]


def _forward(
    cell: Cell, reverse: bool, table: Array, index: Array, kernel: Array, bias: Array, mask: Array
) -> tuple[Array, Any]:
    width = len(kernel)
    tiles, count = _plan(index, mask, width, reverse)
    table = table.reshape(-1, width)

    def visit(slot: Array, carry: Any) -> Any:
        state, outputs, history = carry
        tile = read_slot(tiles, slot)
        state = tuple(jnp.where(tile.starts_group, 0, part) for part in state)
        x_proj = [take_rows(table, rows) for rows in _gate_rows(cell, tile)]
        h_proj = cell.split(state[0] @ kernel + bias)
        history = write_slot(history, slot, (h_proj, state))
        state = cell.step(tile.valid, x_proj, h_proj, state)
        return state, set_rows(outputs, tile.targets, state[0]), history

    stack = jnp.zeros((*tiles.sources.shape, width), kernel.dtype)
    start = (
        (stack[0],) * cell.states,
        jnp.zeros((mask.size, width), kernel.dtype),
        ([stack] * cell.gates, (stack,) * cell.states),
    )
    _, outputs, history = lax.fori_loop(0, count, visit, start)
    return outputs.reshape(*mask.shape, width), (tiles, count, table, kernel, history)


def _backward(cell: Cell, reverse: bool, saved: Any, d_outputs: Array) -> tuple[Array | None, ...]:
    tiles, count, table, kernel, history = saved
    d_outputs = d_outputs.reshape(-1, len(kernel))
    transposed = kernel.T

    def visit(visited: Array, carry: Any) -> Any:
        d_state, d_table, d_kernel, d_bias = carry
        tile, (h_proj, state) = read_slot((tiles, history), count - 1 - visited)
        x_proj = [take_rows(table, rows) for rows in _gate_rows(cell, tile)]
        d_output = jnp.where(tile.valid, take_rows(d_outputs, tile.targets), 0)
        _, pull_back = jax.vjp(partial(cell.step, tile.valid), x_proj, h_proj, state)
        d_x_proj, d_gates, d_state = pull_back((d_state[0] + d_output, *d_state[1:]))
        for rows, d_gate in zip(_gate_rows(cell, tile), d_x_proj, strict=True):
            d_table = add_rows(d_table, rows, d_gate)
        d_h_proj = jnp.hstack(lax.optimization_barrier(d_gates))
        d_state = (d_state[0] + d_h_proj @ transposed, *d_state[1:])
        return (
            tuple(jnp.where(tile.starts_group, 0, part) for part in d_state),
            d_table,
            # XLA's fast matmuls take no transposed left side, so that is copied out first.
            d_kernel + (lax.optimization_barrier(state[0].T) @ d_h_proj).astype(jnp.float32),
            d_bias + d_h_proj.sum(0, dtype=jnp.float32),
        )

    d_state = jax.tree.map(jnp.zeros_like, read_slot(history[1], 0))
    totals = [
        jnp.zeros(shape, jnp.float32) for shape in (table.shape, kernel.shape, len(transposed))
    ]
    _, *totals = lax.fori_loop(0, count, visit, (d_state, *totals))
    d_table, d_kernel, d_bias = (total.astype(kernel.dtype) for total in totals)
    return d_table.reshape(-1, len(d_bias)), None, d_kernel, d_bias, None


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def recurrence(
    cell: Cell,
    reverse: bool,
    table: Float[Array, "rows gates"],
    index: Int[Array, "batch time"],
    kernel: Float[Array, "width gates"],
    bias: Float[Array, " gates"],
    mask: Bool[Array, "batch time"],
) -> Float[Array, "batch time width"]:
    """`recurrence` over the input projection `table[index]`."""
    return _forward(cell, reverse, table, index, kernel, bias, mask)[0]


recurrence.defvjp(_forward, _backward)
