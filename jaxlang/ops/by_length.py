"""Working on rows of similar length together, and only up to that length."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.dispatch import implementation
from jaxlang.ops.indexing import take_rows

_ROWS, _UNCUT_ROWS = 64, 512


def _lengths(mask: Bool[Array, "batch time"]) -> Int[Array, " batch"]:
    return jnp.where(mask, jnp.arange(1, mask.shape[1] + 1)[None], 0).max(1)


def map_groups(
    function: Callable[[Array, Array], Any], mask: Bool[Array, "batch time"], most_rows: int
) -> Any:
    """`function(rows, length)` for groups of row numbers, with the results in the batch's order."""
    batch, lengths = len(mask), _lengths(mask)
    if batch <= most_rows:
        return function(jnp.arange(batch), lengths.max())
    order, count = jnp.argsort(lengths), -(-batch // most_rows)
    groups = jnp.pad(order, (0, -batch % count), mode="edge").reshape(count, -1)
    results = lax.map(lambda rows: function(rows, lengths[rows[-1]]), groups)
    positions = jnp.zeros_like(order).at[order].set(jnp.arange(batch))
    return jax.tree.map(lambda part: take_rows(lax.collapse(part, 0, 2), positions), results)


def map_buckets(
    function: Callable[[Array], Array], tokens: Int[Array, "batch time"], cut: bool = True
) -> Float[Array, "batch width"]:
    """`function(tokens)`, for independent rows padded with 0. A row of padding may give anything.

    On a CPU a large batch goes through in groups that fit the cache. With `cut`, each is cut to one
    of a few lengths. Rounding depends on that, so for batch invariance a row's length chooses it.
    """
    batch, time = tokens.shape
    if implementation() != "cpu" or batch < 4 * (_ROWS if cut else _UNCUT_ROWS):
        return function(tokens)
    if not cut:
        return map_groups(lambda rows, _: function(tokens[rows]), tokens != 0, _UNCUT_ROWS)
    cuts = sorted({0, -(-time // 2), -(-2 * time // 3), time})
    buckets = (_lengths(tokens != 0)[:, None] > jnp.array([cuts])).sum(1)
    ranks = jax.nn.one_hot(buckets, len(cuts), dtype=jnp.int32).cumsum(0)
    room = -(-ranks[-1] // _ROWS) * _ROWS
    positions = (room.cumsum() - room)[buckets] + ranks[jnp.arange(batch), buckets] - 1
    count = -(-batch // _ROWS) + len(cuts) - 1
    groups = jnp.full(count * _ROWS, batch).at[positions].set(jnp.arange(batch))
    choices = jnp.zeros(count, jnp.int32).at[positions // _ROWS].set(buckets)

    def cut_at(end: int, rows: Array) -> Array:
        return function(jnp.where((rows < batch)[:, None], take_rows(tokens[:, :end], rows), 0))

    branches = [jax.jit(partial(cut_at, end)) for end in cuts[1:]]  # Traced once for both uses.
    zeros = jnp.zeros_like(branches[0].eval_shape(groups[:_ROWS]))
    results = lax.map(
        lambda group: lax.switch(group[0], [lambda _: zeros, *branches], group[1]),
        (choices, groups.reshape(count, _ROWS)),
    )
    return take_rows(lax.collapse(results, 0, 2), positions)
