"""Running a whole model on rows of similar length, cut to that length."""

from collections.abc import Callable
from functools import partial

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.forms import current_form

_ROWS = 64


def map_by_length(
    function: Callable[[Array, Array], Array],
    tokens: Int[Array, "batch time"],
    mask: Bool[Array, "batch time"],
) -> Float[Array, "batch width"]:
    """`function(tokens, mask)`, for one that treats each row alone and ignores padding.

    On a CPU a large batch goes through in groups, whose activations stay in the cache.
    """
    batch, time = mask.shape
    if current_form() != "cpu" or batch < 4 * _ROWS:
        return function(tokens, mask)
    ends = jnp.where(mask, jnp.arange(1, time + 1)[None], 0).max(1)
    order = jnp.argsort(ends)
    groups = jnp.pad(order, (0, -batch % _ROWS), mode="edge").reshape(-1, _ROWS)
    cuts = sorted({-(-time // 2), -(-2 * time // 3), time})

    def cut_at(cut: int, rows: Array) -> Array:
        return function(tokens[rows, :cut], mask[rows, :cut])

    def visit(rows: Array) -> Array:
        choice = (ends[rows[-1]] > jnp.array(cuts)).sum()
        return lax.switch(choice, [partial(cut_at, cut) for cut in cuts], rows)

    return lax.map(visit, groups).reshape(groups.size, -1)[jnp.argsort(order)]
