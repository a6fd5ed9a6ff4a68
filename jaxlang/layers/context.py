"""Summaries of the text around a position, for predicting the character there."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from jaxlang.layers.attention import attend
from jaxlang.layers.basic import layer_norm, linear
from jaxlang.layers.pooling import AttentionPool

States = Float[Array, "batch time width"]
_REACH = 16


def from_neighbour(states: States, reverse: bool) -> States:
    """At each position, the state of the step before it in reading order."""
    edge = jnp.zeros_like(states[:, :1])
    return jnp.concatenate([states[:, 1:], edge] if reverse else [edge, states[:, :-1]], axis=1)


class BlankAttention(nnx.Module):
    """Attention pooling with a learned bias for each signed distance from the blank."""

    def __init__(self, width: int) -> None:
        self.pool = AttentionPool(width)
        self.distance_bias = nnx.Param(-2.0 * jnp.abs(jnp.arange(-_REACH, _REACH + 1.0)) ** 0.5)

    def __call__(
        self, states: States, mask: Bool[Array, "batch time"], blanks: Int[Array, " batch"]
    ) -> Float[Array, "batch width"]:
        distances = jnp.clip(jnp.arange(mask.shape[1]) - blanks[:, None], -_REACH, _REACH)
        return self.pool(states, mask, self.distance_bias[...][distances + _REACH])


class AttentionToOthers(nnx.Module):
    """Each position attends to forward states on its left and backward states on its right.

    Those are exactly the states that have not read the position itself.
    """

    def __init__(
        self, width: int, side_width: int, sides: int, inner: int, heads: int, rngs: nnx.Rngs
    ) -> None:
        self.heads = heads
        self.norm = layer_norm(width, rngs)
        self.query = linear(width, inner, rngs)
        self.memories = nnx.List([linear(side_width, 2 * inner, rngs) for _ in range(sides)])
        self.combine = linear(inner, width, rngs)

    def __call__(
        self,
        x: States,
        sides: list[Float[Array, "batch time side"]],
        masks: list[Bool[Array, "batch time"]],
    ) -> States:
        memory = [project(side) for project, side in zip(self.memories, sides, strict=True)]
        keys, values = jnp.split(jnp.concatenate(memory, axis=1), 2, axis=-1)
        positions = jnp.arange(x.shape[1])
        on_left = positions[None] < positions[:, None]
        visible = [m[:, None] & side for m, side in zip(masks, (on_left, on_left.T), strict=False)]
        found = attend(
            self.query(self.norm(x)), keys, values, jnp.concatenate(visible, -1), self.heads
        )
        return x + self.combine(found)


class ResidualMLP(nnx.Module):
    """Lets the two sides interact before the softmax, which by itself could only add them."""

    def __init__(self, width: int, hidden: int, rngs: nnx.Rngs) -> None:
        self.norm = layer_norm(width, rngs)
        self.expand = linear(width, hidden, rngs)
        self.contract = linear(hidden, width, rngs)
        self.output_norm = layer_norm(width, rngs)

    def __call__(self, x: Float[Array, "... width"]) -> Float[Array, "... width"]:
        return self.output_norm(x + self.contract(jax.nn.relu(self.expand(self.norm(x)))))
