"""A softmax that ignores masked scores."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

# Finite, so that a row with nothing visible gives no NaN, in its values or its gradient.
EXCLUDED = -1e30


def masked_softmax(scores: Float[Array, "... keys"], visible: Bool[Array, "... keys"]) -> Array:
    """Weights over the last axis, computed in float32. A row with nothing visible is all zero."""
    weights = jax.nn.softmax(jnp.where(visible, scores.astype(jnp.float32), EXCLUDED))
    return jnp.where(visible, weights, 0).astype(scores.dtype)
