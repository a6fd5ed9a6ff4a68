"""The maximum over time."""

import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxlang.ops.softmax import EXCLUDED


def masked_max(
    x: Float[Array, "batch time width"], mask: Bool[Array, "batch time"]
) -> Float[Array, "batch width"]:
    """The largest value where `mask` is true, or `EXCLUDED` where it never is."""
    return jnp.where(mask[..., None], x, EXCLUDED).max(1)
