"""The convolutional encoder."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxlang.config import CNNConfig
from jaxlang.layers.basic import uniform
from jaxlang.layers.embedding import Embedding
from jaxlang.ops.convolution.api import convolve, convolve_and_max
from jaxlang.ops.embedding import Lookup


class NgramConv(nnx.Module):
    """`filters` filters of each width, then a ReLU."""

    def __init__(self, inputs: int, filters: int, widths: tuple[int, ...], rngs: nnx.Rngs) -> None:
        self.kernels = nnx.List([uniform(rngs, (w, inputs, filters), w * inputs) for w in widths])
        self.bias = nnx.Param(jnp.zeros(filters * len(widths)))

    def __call__(
        self, inputs: Lookup, mask: Bool[Array, "batch time"], max_pooled: bool = False
    ) -> Float[Array, "batch ... features"]:
        """The bias and the ReLU keep the order of responses, so a maximum can come first."""
        operation = convolve_and_max if max_pooled else convolve
        responses = operation(inputs, [kernel[...] for kernel in self.kernels], mask)
        return jax.nn.relu(responses + self.bias[...])


class ConvEncoder(nnx.Module):
    def __init__(self, vocabulary_size: int, config: CNNConfig, rngs: nnx.Rngs) -> None:
        self.width = config.filters * len(config.widths)
        self.embedding = Embedding(vocabulary_size, config.embedding, rngs)
        inputs = [config.embedding] + [self.width] * (config.depth - 1)
        self.layers = nnx.List([NgramConv(n, config.filters, config.widths, rngs) for n in inputs])

    def __call__(
        self,
        tokens: Int[Array, "batch time"],
        mask: Bool[Array, "batch time"],
        key: PRNGKeyArray | None = None,
        max_pooled: bool = False,
    ) -> Float[Array, "batch ... width"]:
        *lower, top = self.layers
        x = self.embedding(tokens)
        for layer in lower:
            x = Lookup(layer(x, mask))
        return top(x, mask, max_pooled)
