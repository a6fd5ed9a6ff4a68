"""The recurrent encoder: one-way stacks that meet only at the top."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from jaxlang.config import RecurrentConfig
from jaxlang.layers.basic import rematerialised, uniform
from jaxlang.layers.embedding import Embedding
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.projection.api import project
from jaxlang.ops.random import dropout, split
from jaxlang.ops.recurrence.api import recurrence
from jaxlang.ops.recurrence.cells import CELLS

States = Float[Array, "batch time width"]


class RecurrentLayer(nnx.Module):
    """A GRU or an LSTM in one direction, with PyTorch's two biases."""

    def __init__(self, cell: str, inputs: int, width: int, reverse: bool, rngs: nnx.Rngs) -> None:
        self.cell, self.reverse = cell, reverse
        gates = CELLS[cell].gates * width
        self.input_kernel = uniform(rngs, (inputs, gates), width)
        self.input_bias = nnx.Param(jnp.zeros(gates))
        self.state_kernel = uniform(rngs, (width, gates), width)
        self.state_bias = nnx.Param(jnp.zeros(gates))

    def __call__(self, inputs: Lookup, mask: Bool[Array, "batch time"]) -> States:
        x_proj = project(inputs, self.input_kernel[...], self.input_bias[...], mask)
        kernel, bias = self.state_kernel[...], self.state_bias[...]
        return recurrence(CELLS[self.cell], x_proj, kernel, bias, mask, reverse=self.reverse)


class RecurrentStack(nnx.Module):
    """Layers that all read in one direction, with dropout between them."""

    def __init__(self, config: RecurrentConfig, reverse: bool, rngs: nnx.Rngs) -> None:
        self.dropout, self.residual, self.remat = config.dropout, config.residual, config.remat
        inputs = [config.embedding] + [config.width] * (config.depth - 1)
        self.layers = nnx.List(
            [RecurrentLayer(config.cell, n, config.width, reverse, rngs) for n in inputs]
        )

    def __call__(
        self, inputs: Lookup, mask: Bool[Array, "batch time"], key: PRNGKeyArray | None
    ) -> States:
        first, *others = (rematerialised(layer, self.remat) for layer in self.layers)
        x = first(inputs, mask)
        for layer, layer_key in zip(others, split(key, len(others)), strict=True):
            y = layer(Lookup(dropout(x, self.dropout, layer_key)), mask)
            x = x + y if self.residual else y
        return x


class Merge(nnx.Module):
    """Joins the directions by concatenation, sum, mean, or a learned convex combination."""

    def __init__(self, kind: str, sides: int) -> None:
        self.kind = kind
        self.logits = nnx.Param(jnp.zeros(sides)) if kind == "weighted" else None

    def __call__(self, sides: list[Array]) -> Array:
        if self.kind == "concat":
            return jnp.concatenate(sides, axis=-1)
        if self.logits is not None:
            weights = jax.nn.softmax(self.logits[...])
            sides = [weights[i] * side for i, side in enumerate(sides)]
        total = jnp.stack(sides).sum(0)
        return total / len(sides) if self.kind == "mean" else total


class RecurrentEncoder(nnx.Module):
    def __init__(self, vocabulary_size: int, config: RecurrentConfig, rngs: nnx.Rngs) -> None:
        self.reversed = {"forward": (False,), "backward": (True,), "both": (False, True)}[
            config.direction
        ]
        self.width = config.width * (len(self.reversed) if config.merge == "concat" else 1)
        self.embedding = Embedding(vocabulary_size, config.embedding, rngs)
        self.stacks = nnx.List([RecurrentStack(config, reverse, rngs) for reverse in self.reversed])
        self.merge = Merge(config.merge, len(self.reversed))

    def sides(
        self,
        tokens: Int[Array, "batch time"],
        mask: Bool[Array, "batch time"],
        key: PRNGKeyArray | None = None,
        until: Int[Array, " batch"] | None = None,
    ) -> list[States]:
        """Each direction's states. They have seen their own position and one side of it.

        With `until`, each direction stops short of that position, and gives zeros from there on.
        """
        positions, found = jnp.arange(mask.shape[1])[None], []
        inputs, keys = self.embedding(tokens), split(key, len(self.stacks))
        for stack, reverse, stack_key in zip(self.stacks, self.reversed, keys, strict=True):
            read = mask
            if until is not None:
                read &= positions > until[:, None] if reverse else positions < until[:, None]
            found.append(stack(inputs, read, stack_key))
        return found

    def __call__(
        self,
        tokens: Int[Array, "batch time"],
        mask: Bool[Array, "batch time"],
        key: PRNGKeyArray | None = None,
    ) -> States:
        return self.merge(self.sides(tokens, mask, key))
