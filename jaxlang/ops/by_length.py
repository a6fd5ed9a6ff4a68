"""Working on rows of similar length together, and only up to that length."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.dispatch import current_form
from jaxlang.ops.indexing import take_rows

_ROWS, _UNCUT_ROWS = 64, 512


def _ends(mask: Bool[Array, "batch time"]) -> Int[Array, " batch"]:
    return jnp.where(mask, jnp.arange(1, mask.shape[1] + 1)[None], 0).max(1)


def map_groups(
    function: Callable[[Int[Array, " rows"], Int[Array, ""]], Any],
    mask: Bool[Array, "batch time"],
    most_rows: int,
) -> Any:
    """`function(rows, length)` for groups of row numbers, with the results in the batch's order."""
    batch, ends = len(mask), _ends(mask)
    if batch <= most_rows:
        return function(jnp.arange(batch), ends.max())
    order, count = jnp.argsort(ends), -(-batch // most_rows)
    groups = jnp.pad(order, (0, -batch % count), mode="edge").reshape(count, -1)
    results = lax.map(lambda rows: function(rows, ends[rows[-1]]), groups)
    places = jnp.zeros_like(order).at[order].set(jnp.arange(batch))
    return jax.tree.map(lambda part: take_rows(lax.collapse(part, 0, 2), places), results)


def _map_cuts(function: Callable[[Array, Array], Array], tokens: Array, mask: Array) -> Array:
    """Rounding depends on the cut, so a group holds only rows that would get its cut alone."""
    batch, time = mask.shape
    cuts = sorted({0, -(-time // 2), -(-2 * time // 3), time})
    kinds = (_ends(mask)[:, None] > jnp.array([cuts])).sum(1)
    ranks = jax.nn.one_hot(kinds, len(cuts), dtype=jnp.int32).cumsum(0)
    room = -(-ranks[-1] // _ROWS) * _ROWS
    places = (room.cumsum() - room)[kinds] + ranks[jnp.arange(batch), kinds] - 1
    count = -(-batch // _ROWS) + len(cuts) - 1
    groups = jnp.full(count * _ROWS, batch).at[places].set(jnp.arange(batch))
    choices = jnp.zeros(count, jnp.int32).at[places // _ROWS].set(kinds)

    def cut_at(end: int, rows: Array) -> Array:
        return function(
            take_rows(tokens[:, :end], rows),
            take_rows(mask[:, :end], rows) & (rows < batch)[:, None],
        )

    branches = [jax.jit(partial(cut_at, end)) for end in cuts[1:]]  # Traced once for both uses.
    zeros = jnp.zeros_like(branches[0].eval_shape(groups[:_ROWS]))
    results = lax.map(
        lambda group: lax.switch(group[0], [lambda _: zeros, *branches], group[1]),
        (choices, groups.reshape(count, _ROWS)),
    )
    return take_rows(lax.collapse(results, 0, 2), places)


def map_by_length(
    function: Callable[[Array, Array], Array],
    tokens: Int[Array, "batch time"],
    mask: Bool[Array, "batch time"],
    cut: bool = True,
) -> Float[Array, "batch width"]:
    """`function(tokens, mask)`, where rows are independent and an empty row gives zeros.

    On a CPU a large batch goes through in groups, whose activations stay in the cache. Each is
    `cut` to its length, unless the function skips padding by itself.
    """
    if current_form() != "cpu" or len(mask) < 4 * (_ROWS if cut else _UNCUT_ROWS):
        return function(tokens, mask)
    if cut:
        return _map_cuts(function, tokens, mask)
    return map_groups(lambda rows, _: function(tokens[rows], mask[rows]), mask, _UNCUT_ROWS)
