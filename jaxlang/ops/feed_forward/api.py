"""The Transformer's position-wise block: expand, ReLU, dropout, contract."""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from jaxlang.ops.dispatch import current_form, kernels_apply
from jaxlang.ops.random import kept, row_seeds
from jaxlang.ops.real_rows import map_real_rows

_CHUNK = 128
_WIDEST_KERNEL = 128  # The kernel keeps two gradients of this width in registers.


class FeedForwardWeights(NamedTuple):
    expand: Float[Array, "width hidden"]
    expand_bias: Float[Array, " hidden"]
    contract: Float[Array, "hidden width"]
    contract_bias: Float[Array, " width"]


def _finished(rate: float, weights: FeedForwardWeights, product: Array) -> Array:
    return product * (1 / (1 - rate)) + weights.contract_bias


def _block(rate: float, weights: FeedForwardWeights, x: Array, seeds: Array | None) -> Array:
    hidden = x @ weights.expand + weights.expand_bias
    alive = hidden > 0
    if seeds is not None:
        alive &= kept(seeds, hidden.shape[-1], rate)
    return _finished(rate, weights, jnp.where(alive, hidden, 0) @ weights.contract)


def feed_forward(
    weights: FeedForwardWeights,
    x: Float[Array, "batch time width"],
    mask: Bool[Array, "batch time"],
    rate: float,
    key: PRNGKeyArray | None,
) -> Float[Array, "batch time width"]:
    """The block's output at real positions, and zero at the others."""
    seeds = None if key is None or rate == 0 else row_seeds(key, mask.shape).ravel()
    rate, rows, real = 0.0 if seeds is None else rate, x.reshape(mask.size, -1), mask.ravel()
    if kernels_apply(x, *weights) and x.shape[-1] <= _WIDEST_KERNEL:
        from jaxlang.ops.feed_forward.hopper import hopper_feed_forward

        found = _finished(rate, weights, hopper_feed_forward(rate, *weights[:3], rows, seeds, real))
    elif current_form() == "cpu":
        # Half of a lone word is padding, which one chunk could not skip.
        block, chunk = partial(_block, rate), min(_CHUNK, mask.size // 2 + 1)
        return map_real_rows(block, chunk, weights, rows, seeds, real).reshape(x.shape)
    else:
        found = _block(rate, weights, rows, seeds)
    return jnp.where(mask[..., None], found.reshape(x.shape), 0)
