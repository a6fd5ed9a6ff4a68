"""Working on rows of similar length together, and only up to that length."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.forms import current_form
from jaxlang.ops.indexing import take_rows

_ROWS, _UNCUT_ROWS = 64, 512


def map_groups(
    function: Callable[[Int[Array, " rows"], Int[Array, ""]], Any],
    mask: Bool[Array, "batch time"],
    most_rows: int,
) -> Any:
    """`function(rows, length)` for groups of row numbers, with the results in the batch's order."""
    batch, time = mask.shape
    ends = jnp.where(mask, jnp.arange(1, time + 1)[None], 0).max(1)
    if batch <= most_rows:
        return function(jnp.arange(batch), ends.max())
    order, count = jnp.argsort(ends), -(-batch // most_rows)
    groups = jnp.pad(order, (0, -batch % count), mode="edge").reshape(count, -1)
    results = lax.map(lambda rows: function(rows, ends[rows[-1]]), groups)
    places = jnp.zeros_like(order).at[order].set(jnp.arange(batch))
    return jax.tree.map(lambda part: take_rows(lax.collapse(part, 0, 2), places), results)


def map_by_length(
    function: Callable[[Array, Array], Array],
    tokens: Int[Array, "batch time"],
    mask: Bool[Array, "batch time"],
    cut: bool = True,
) -> Float[Array, "batch width"]:
    """`function(tokens, mask)`, for one that treats each row alone and ignores padding.

    On a CPU a large batch goes through in groups, whose activations stay in the cache. Each is
    `cut` to its length, unless the function skips padding by itself.
    """
    (batch, time), most_rows = mask.shape, _ROWS if cut else _UNCUT_ROWS
    if current_form() != "cpu" or batch < 4 * most_rows:
        return function(tokens, mask)
    cuts = sorted({-(-time // 2), -(-2 * time // 3), time}) if cut else [time]

    def cut_at(end: int, rows: Array) -> Array:
        return function(tokens[rows, :end], mask[rows, :end])

    def visit(rows: Array, length: Array) -> Array:
        choice = (length > jnp.array(cuts)).sum()
        return lax.switch(choice, [partial(cut_at, end) for end in cuts], rows)

    return map_groups(visit, mask, most_rows)
