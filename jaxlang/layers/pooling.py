"""From a vector a position to one vector. A row with no unmasked position pools to zero."""

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.pooling import masked_max
from jaxlang.ops.softmax import masked_softmax

Sequence = Float[Array, "batch time width"]
Mask = Bool[Array, "batch time"]
Pooled = Float[Array, "batch width"]


def at_position(
    x: Sequence, position: Int[Array, "batch *each"]
) -> Float[Array, "batch *each width"]:
    # One flat index, since the ONNX converter misreads a gather with a batch dimension.
    batch, time, width = x.shape
    starts = (jnp.arange(batch) * time).reshape(batch, *[1] * (position.ndim - 1))
    return jnp.take(x.reshape(-1, width), starts + position.clip(0, time - 1), 0, mode="clip")


def max_pool(x: Sequence, mask: Mask) -> Pooled:
    highest = masked_max(x, mask)
    return jnp.where(mask.any(1, keepdims=True), highest, 0)


def mean_pool(x: Sequence, mask: Mask) -> Pooled:
    count = jnp.maximum(mask.sum(1, keepdims=True, dtype=jnp.int32), 1)
    return jnp.where(mask[..., None], x, 0).sum(1) / count.astype(x.dtype)


def last_pool(x: Sequence, mask: Mask, reverse: bool = False) -> Pooled:
    """The last unmasked position; for a sequence that was read in `reverse`, the first."""
    seen = mask.cumsum(1, dtype=jnp.int32)
    chosen = mask & (seen == (1 if reverse else seen[:, -1:]))
    return jnp.where(chosen[..., None], x, 0).sum(1)


class AttentionPool(nnx.Module):
    """A mean weighted by each position's match with a learned query, plus an optional `bias`."""

    def __init__(self, width: int) -> None:
        self.query = nnx.Param(jnp.zeros(width))

    def __call__(
        self, x: Sequence, mask: Mask, bias: Float[Array, "batch time"] | float = 0
    ) -> Pooled:
        weights = masked_softmax(x @ self.query[...] + bias, mask)
        return jnp.einsum("bt,btw->bw", weights, x)


class Pooling(nnx.Module):
    def __init__(self, kind: str, width: int) -> None:
        self.kind = kind
        self.attention = AttentionPool(width) if kind == "attention" else None

    def __call__(self, x: Sequence, mask: Mask) -> Pooled:
        if self.attention is not None:
            return self.attention(x, mask)
        if self.kind == "last":
            return last_pool(x, mask)
        return max_pool(x, mask) if self.kind == "max" else mean_pool(x, mask)
