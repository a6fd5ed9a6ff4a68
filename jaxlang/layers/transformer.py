"""The Transformer encoder, normalised after each residual (post-LN) or before each block."""

import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxlang.config import TransformerConfig
from jaxlang.layers.attention import SelfAttention
from jaxlang.layers.basic import layer_norm, linear, rematerialised
from jaxlang.layers.embedding import Embedding
from jaxlang.ops.feed_forward.api import FeedForwardWeights, feed_forward
from jaxlang.ops.random import dropout, split


def sinusoids(positions: Int[Array, " length"], width: int) -> Float[Array, "length width"]:
    channel = np.arange(width)[None]
    rates = (10_000 ** -(channel // 2 * 2 / width)).astype(np.float32)
    angles = positions.astype(jnp.float32)[:, None] * rates
    return jnp.where(channel % 2 == 1, jnp.cos(angles), jnp.sin(angles))


class TransformerLayer(nnx.Module):
    def __init__(self, config: TransformerConfig, rngs: nnx.Rngs) -> None:
        self.dropout, self.norm_first = config.dropout, config.norm_first
        self.attention = SelfAttention(config.width, config.heads, config.attention_dropout, rngs)
        self.attention_norm = layer_norm(config.width, rngs)
        self.expand = linear(config.width, config.feed_forward, rngs)
        self.contract = linear(config.feed_forward, config.width, rngs)
        self.output_norm = layer_norm(config.width, rngs)

    def __call__(
        self,
        x: Float[Array, "batch time width"],
        mask: Bool[Array, "batch time"],
        key: PRNGKeyArray | None,
    ) -> Float[Array, "batch time width"]:
        keys, rate = split(key, 4), self.dropout
        weights = self.expand.kernel, self.expand.bias, self.contract.kernel, self.contract.bias
        block = FeedForwardWeights(*(weight[...] for weight in weights if weight is not None))

        def attend(x: Array) -> Array:
            return dropout(self.attention(x, mask, keys[0]), rate, keys[1])

        def transform(x: Array) -> Array:
            return dropout(feed_forward(block, x, mask, rate, keys[2]), rate, keys[3])

        for norm, branch in (self.attention_norm, attend), (self.output_norm, transform):
            x = x + branch(norm(x)) if self.norm_first else norm(x + branch(x))
        return x


class TransformerEncoder(nnx.Module):
    def __init__(
        self, vocabulary_size: int, length: int, config: TransformerConfig, rngs: nnx.Rngs
    ) -> None:
        self.width, self.length, self.remat = config.width, length, config.remat
        self.sinusoidal = config.positions == "sinusoidal"
        self.embedding = Embedding(vocabulary_size, config.width, rngs)
        learned = config.positions == "learned"
        self.positions = Embedding(length, config.width, rngs) if learned else None
        self.layers = nnx.List([TransformerLayer(config, rngs) for _ in range(config.depth)])
        self.norm = layer_norm(config.width, rngs) if config.norm_first else None
        if self.positions is not None and length <= config.width // max(config.heads, 2):
            self._aim_heads_at_neighbours(self.positions, config.heads)

    def _aim_heads_at_neighbours(self, positions: Embedding, heads: int) -> None:
        """Start each head looking one or two positions away, so that it sees n-grams.

        From a random start, attention spends thousands of steps finding its neighbours. Each
        position gets a channel of its own, on which a head's query meets the neighbour's key.
        """
        length, size = self.length, self.width // heads
        positions.table[...] = 0.7 * jnp.eye(length, self.width)
        self.embedding.table[...] = self.embedding.table[...].at[:, :length].set(0)
        offsets = [(head // 2 + 1) * (1 if head % 2 else -1) for head in range(heads)]
        queries = [np.pad(np.eye(length, k=k), ((0, 0), (0, size - length))) for k in offsets]
        aim = np.hstack([*queries, *[np.eye(length, size)] * heads]).astype(np.float32)
        for layer in self.layers:
            kernel = layer.attention.project.kernel
            kernel[...] = kernel[...].at[:length, : 2 * self.width].add(0.6 * aim)

    def __call__(
        self,
        tokens: Int[Array, "batch time"],
        mask: Bool[Array, "batch time"],
        key: PRNGKeyArray | None = None,
    ) -> Float[Array, "batch time width"]:
        time = tokens.shape[1]
        x = self.embedding(tokens).dense()
        if self.positions is not None:
            # Padding may run past the table; later positions reuse its last row.
            x += self.positions(jnp.minimum(jnp.arange(time), self.length - 1)[None]).dense()
        elif self.sinusoidal:
            x += sinusoids(jnp.arange(time), self.width).astype(x.dtype)
        for layer, layer_key in zip(self.layers, split(key, len(self.layers)), strict=True):
            x = rematerialised(layer, self.remat)(x, mask, layer_key)
        return x if self.norm is None else self.norm(x)
