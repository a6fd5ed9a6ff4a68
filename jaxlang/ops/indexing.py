"""Reads and writes inside loops, without the checks that stop XLA vectorising them.

An index is never negative. One past the end reads the last row, and is dropped when written.
"""

from typing import Any

import jax
from jax import lax
from jaxtyping import Array, Int


def take_rows(table: Array, index: Int[Array, "..."]) -> Array:
    return table.at[index].get(mode="clip", wrap_negative_indices=False)


def set_rows(table: Array, index: Int[Array, "..."], rows: Array) -> Array:
    return table.at[index].set(rows, mode="drop", wrap_negative_indices=False)


def add_rows(table: Array, index: Int[Array, "..."], rows: Array) -> Array:
    return table.at[index].add(rows.astype(table.dtype), mode="drop", wrap_negative_indices=False)


def read_slot(stacks: Any, slot: Int[Array, ""] | int) -> Any:
    """`stack[slot]` for each array in a tree."""
    return jax.tree.map(
        lambda stack: lax.dynamic_index_in_dim(stack, slot, 0, False, allow_negative_indices=False),
        stacks,
    )


def write_slot(stacks: Any, slot: Int[Array, ""], values: Any) -> Any:
    return jax.tree.map(
        lambda stack, value: lax.dynamic_update_index_in_dim(
            stack, value, slot, 0, allow_negative_indices=False
        ),
        stacks,
        values,
    )
