"""The Transformer's position-wise block: expand, ReLU, dropout, contract."""

from functools import partial
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from jaxlang.ops.dropout import kept, row_seeds
from jaxlang.ops.forms import current_form
from jaxlang.ops.real_rows import map_real_rows

_CHUNK = 128


class FeedForwardWeights(NamedTuple):
    expand: Float[Array, "width hidden"]
    expand_bias: Float[Array, " hidden"]
    contract: Float[Array, "hidden width"]
    contract_bias: Float[Array, " width"]


def _block(rate: float, weights: FeedForwardWeights, x: Array, seeds: Array | None) -> Array:
    hidden = x @ weights.expand + weights.expand_bias
    alive, scale = hidden > 0, 1.0
    if seeds is not None:
        alive, scale = alive & kept(seeds, hidden.shape[-1], rate), 1 / (1 - rate)
    return jnp.where(alive, hidden, 0) @ weights.contract * scale + weights.contract_bias


def feed_forward(
    weights: FeedForwardWeights,
    x: Float[Array, "batch time width"],
    mask: Bool[Array, "batch time"],
    rate: float,
    key: PRNGKeyArray | None,
) -> Float[Array, "batch time width"]:
    """The block's output at real positions, and zero at the others."""
    seeds = None if key is None or rate == 0 else row_seeds(key, mask.shape).ravel()
    block, rows = partial(_block, rate), x.reshape(mask.size, -1)
    if current_form() == "cpu":
        return map_real_rows(block, _CHUNK, weights, rows, seeds, mask.ravel()).reshape(x.shape)
    return jnp.where(mask[..., None], block(weights, rows, seeds).reshape(x.shape), 0)
