"""The character embedding."""

import jax
from flax import nnx
from jaxtyping import Array, Int

from jaxlang.ops.embedding import Lookup


class Embedding(nnx.Module):
    """Unit-variance vectors, stored at the scale of the other weights.

    Adam moves every weight by about the same amount, so a table stored at unit scale would
    learn more slowly than the rest of the model.
    """

    def __init__(self, rows: int, width: int, rngs: nnx.Rngs) -> None:
        self.scale = width**0.5
        self.table = nnx.Param(jax.random.normal(rngs.params(), (rows, width)) / self.scale)

    def __call__(self, tokens: Int[Array, "batch time"]) -> Lookup:
        return Lookup(self.table[...] * self.scale, tokens)
