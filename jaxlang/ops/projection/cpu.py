"""Projects only a batch's distinct tokens, or only its real positions."""

import jax.numpy as jnp
from jaxtyping import Array

from jaxlang.ops.embedding import Lookup, look_up
from jaxlang.ops.masked_rows import map_masked_rows

_FEW_POSITIONS, _FEW_ROWS = 64, 512
_SMALLEST_CHUNK, _LARGEST_CHUNK = 16, 256


def skips_enough(inputs: Lookup, mask: Array) -> bool:
    """For a lone word or a small table, finding what to skip costs more than it saves."""
    small_table = inputs.worth_folding() and len(inputs.table) <= _FEW_ROWS
    return mask.size > _FEW_POSITIONS and not small_table


def _linear(weights: tuple[Array, Array], rows: Array, _: None) -> Array:
    return rows @ weights[0] + weights[1]


def project(inputs: Lookup, kernel: Array, bias: Array, mask: Array) -> Lookup:
    table, tokens = inputs
    if tokens is None:
        (rows, index), used = inputs.flat(), mask.ravel()
    else:
        wanted = jnp.where(mask, tokens, len(table))
        present = jnp.zeros(len(table), bool).at[wanted].set(True, mode="drop")
        distinct = jnp.flatnonzero(present, size=min(mask.size, len(table)), fill_value=len(table))
        rows, used = look_up(table, distinct), distinct < len(table)
        index = jnp.maximum(present.cumsum(dtype=jnp.int32) - 1, 0)[tokens]
    chunk = min(max(len(rows) // 8, _SMALLEST_CHUNK), _LARGEST_CHUNK)
    return Lookup(map_masked_rows(_linear, chunk, (kernel, bias), rows, None, used), index)
