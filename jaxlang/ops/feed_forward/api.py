"""y = dropout(relu(x @ expand + expand_bias)) @ contract + contract_bias"""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from jaxlang.ops.dispatch import implementation
from jaxlang.ops.masked_rows import map_masked_rows
from jaxlang.ops.random import keep_mask, row_seeds

_CHUNK = 128
_WIDEST_KERNEL = 128  # The kernel keeps two gradients of this width in registers.


class FeedForwardWeights(NamedTuple):
    expand: Float[Array, "width hidden"]
    expand_bias: Float[Array, " hidden"]
    contract: Float[Array, "hidden width"]
    contract_bias: Float[Array, " width"]


def feed_forward(
    weights: FeedForwardWeights,
    x: Float[Array, "batch time width"],
    mask: Bool[Array, "batch time"],
    rate: float,
    key: PRNGKeyArray | None,
) -> Float[Array, "batch time width"]:
    """The block's output where `mask` is true, and zero elsewhere."""
    seeds = None if key is None or rate == 0 else row_seeds(key, mask.shape).ravel()
    rate, rows, valid = 0.0 if seeds is None else rate, x.reshape(mask.size, -1), mask.ravel()
    match implementation(x, *weights):
        case "hopper" if x.shape[-1] <= _WIDEST_KERNEL:
            from jaxlang.ops.feed_forward import hopper

            y = _rescale(rate, weights, hopper.feed_forward(rate, *weights[:3], rows, seeds, valid))
        case "cpu":  # The reference, on a few unmasked rows at a time.
            block = partial(reference, rate)
            return map_masked_rows(block, _CHUNK, weights, rows, seeds, valid).reshape(x.shape)
        case _:
            y = reference(rate, weights, rows, seeds)
    return jnp.where(mask[..., None], y.reshape(x.shape), 0)


def reference(rate: float, weights: FeedForwardWeights, x: Array, seeds: Array | None) -> Array:
    hidden = x @ weights.expand + weights.expand_bias
    active = hidden > 0
    if seeds is not None:
        active &= keep_mask(seeds, hidden.shape[-1], rate)
    return _rescale(rate, weights, jnp.where(active, hidden, 0) @ weights.contract)


def _rescale(rate: float, weights: FeedForwardWeights, y: Array) -> Array:
    """Dropout's scale comes after the contraction, where the rows are narrow."""
    return y * (1 / (1 - rate)) + weights.contract_bias
