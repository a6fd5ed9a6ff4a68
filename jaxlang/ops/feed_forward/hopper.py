"""The feed-forward block on unmasked tokens only, with no hidden activation in global memory."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, UInt32

from jaxlang.ops.feed_forward.hopper_pairs import Side, Tiles, sum_over_pairs
from jaxlang.ops.mosaic import TILE
from jaxlang.ops.random import survives


@partial(jax.custom_vjp, nondiff_argnums=(0,))
def feed_forward(
    rate: float,
    expand: Float[Array, "width hidden"],
    bias: Float[Array, " hidden"],
    contract: Float[Array, "hidden width"],
    x: Float[Array, "rows width"],
    seeds: UInt32[Array, " rows"] | None,
    mask: Bool[Array, " rows"],
) -> Float[Array, "rows width"]:
    """`x @ expand + bias` where it is positive and not dropped, times `contract`."""
    return _forward(rate, expand, bias, contract, x, seeds, mask)[0]


def _whole_tiles(array: Array) -> Array:
    return jnp.pad(array, [(0, -size % TILE) for size in array.shape])


def _packed(rows: Array, order: Array) -> Array:
    return _whole_tiles(rows.at[order].get(mode="fill", fill_value=0))


def _unpacked(packed: Array, mask: Array, like: Array) -> Array:
    rows = packed[mask.cumsum(dtype=jnp.int32) - 1, : like.shape[1]]
    return jnp.where(mask[:, None], rows, 0).astype(like.dtype)


def _gated(
    rate: float, scores: Tiles, bias: Array, unit: Array | None = None, seed: Array | None = None
) -> Tiles:
    """The hidden activations, after their gradient if that is among the scores."""
    hidden = scores[0] + bias
    active = hidden > 0
    if seed is not None and unit is not None:
        active &= survives(seed, unit, rate)
    return [jnp.where(active, tile, 0) for tile in (*scores[1:], hidden)]


def _forward(
    rate: float, expand: Array, bias: Array, contract: Array, x: Array, seeds: Any, mask: Array
) -> tuple[Array, Any]:
    order = jnp.flatnonzero(mask, size=len(mask), fill_value=len(mask))
    shift = _whole_tiles(bias.astype(jnp.float32))
    units = Side(
        [_whole_tiles(expand.T), _whole_tiles(contract)], {"bias": shift}, jnp.int32(len(bias))
    )
    tokens = Side([_packed(x, order)], {}, mask.sum(dtype=jnp.int32))
    if seeds is not None:
        units.vectors["unit"] = jnp.arange(len(shift), dtype=jnp.uint32)
        tokens.vectors["seed"] = _packed(seeds, order)
    (outputs,) = sum_over_pairs(partial(_gated, rate), tokens, units, onto=[1])
    return _unpacked(outputs, mask, x), (tokens, units, order, mask, bias)


def _backward(rate: float, saved: Any, d_outputs: Array) -> tuple[Array | None, ...]:
    tokens, units, order, mask, bias = saved
    tokens = tokens._replace(matrices=[*tokens.matrices, _packed(d_outputs, order)])
    gated = partial(_gated, rate)
    (d_x,) = sum_over_pairs(lambda *a, **k: gated(*a, **k)[:1], tokens, units, onto=[0])
    d_expand, d_contract, d_bias = (
        total[: len(bias)].astype(bias.dtype)
        for total in sum_over_pairs(gated, units, tokens, onto=[0, 1], row_sums=True)
    )
    width = d_outputs.shape[1]
    d_x = _unpacked(d_x, mask, d_outputs)
    return d_expand[:, :width].T, d_bias, d_contract[:, :width], d_x, None, None


feed_forward.defvjp(_forward, _backward)
