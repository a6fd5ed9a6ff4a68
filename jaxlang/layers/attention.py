"""Multi-head attention."""

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from jaxlang.layers.basic import linear
from jaxlang.ops.random import dropout
from jaxlang.ops.softmax import masked_softmax


def attend(
    queries: Float[Array, "batch time width"],
    keys: Float[Array, "batch keys width"],
    values: Float[Array, "batch keys width"],
    visible: Bool[Array, "batch _time keys"],
    heads: int,
    rate: float = 0.0,
    key: PRNGKeyArray | None = None,
) -> Float[Array, "batch time width"]:
    q, k, v = (x.reshape(*x.shape[:2], heads, -1) for x in (queries, keys, values))
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5
    weights = dropout(masked_softmax(scores, visible[:, None]), rate, key)
    return jnp.einsum("bhqk,bkhd->bqhd", weights, v).reshape(queries.shape)


class SelfAttention(nnx.Module):
    def __init__(self, width: int, heads: int, rate: float, rngs: nnx.Rngs) -> None:
        self.heads, self.dropout = heads, rate
        self.project = linear(width, 3 * width, rngs)
        self.combine = linear(width, width, rngs)

    def __call__(
        self,
        x: Float[Array, "batch time width"],
        mask: Bool[Array, "batch time"],
        key: PRNGKeyArray | None,
    ) -> Float[Array, "batch time width"]:
        queries, keys, values = jnp.split(self.project(x), 3, axis=-1)
        return self.combine(
            attend(queries, keys, values, mask[:, None], self.heads, self.dropout, key)
        )
