"""Row-wise functions that skip padding and keep their wide intermediates in the CPU's cache.

Unmasked rows are gathered a chunk at a time, in a loop whose length depends on the mask. JAX
cannot differentiate such a loop, so the gradient is a second loop over the same chunks.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.indexing import read_slot, set_rows, take_rows

# function(parameters, rows, constants): `constants` has an item for each row, and no gradient.
RowFunction = Callable[[Any, Array, Any], Array]


def fold_chunks(visit: Callable[[Any, Array], Any], start: Any, mask: Array, size: int) -> Any:
    """Call `visit(carry, positions)` on each chunk of unmasked rows, filled up with `len(mask)`."""
    size = min(size, len(mask))
    capacity = -(-len(mask) // size) * size
    chunks = jnp.flatnonzero(mask, size=capacity, fill_value=len(mask)).reshape(-1, size)
    if len(chunks) == 1:  # Without a loop, XLA need not fill and then add to arrays of zeros.
        return visit(start, chunks[0])
    count = -(-mask.sum(dtype=jnp.int32) // size)
    return lax.fori_loop(0, count, lambda i, carry: visit(carry, read_slot(chunks, i)), start)


def _chunk(tree: Any, positions: Array) -> Any:
    return jax.tree.map(lambda array: take_rows(array, positions), tree)


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def map_masked_rows(
    function: RowFunction,
    size: int,
    parameters: Any,
    rows: Float[Array, "rows width"],
    constants: Any,
    mask: Bool[Array, " rows"],
) -> Float[Array, "rows out"]:
    """`function` of the rows where `mask` is true, and zero elsewhere."""

    def visit(outputs: Array, positions: Array) -> Array:
        return set_rows(
            outputs, positions, function(parameters, *_chunk((rows, constants), positions))
        )

    result = jax.eval_shape(function, parameters, rows, constants)
    return fold_chunks(visit, jnp.zeros(result.shape, result.dtype), mask, size)


def _map_forward(function: RowFunction, size: int, *inputs: Any) -> tuple[Array, Any]:
    return map_masked_rows(function, size, *inputs), inputs


def _map_backward(function: RowFunction, size: int, inputs: Any, d_outputs: Array) -> Any:
    parameters, rows, constants, mask = inputs

    def visit(gradients: Any, positions: Array) -> Any:
        chunk, fixed, d_chunk = _chunk((rows, constants, d_outputs), positions)
        _, pull_back = jax.vjp(lambda p, x: function(p, x, fixed), parameters, chunk)
        d_parameters, d_rows = pull_back(jnp.where((positions < len(mask))[:, None], d_chunk, 0))
        return jax.tree.map(jnp.add, gradients[0], d_parameters), set_rows(
            gradients[1], positions, d_rows
        )

    zeros = jax.tree.map(jnp.zeros_like, (parameters, rows))
    return *fold_chunks(visit, zeros, mask, size), None, None


map_masked_rows.defvjp(_map_forward, _map_backward)
