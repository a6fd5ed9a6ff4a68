"""Table look-ups, and rows of a table that stand for a sequence without being copied out."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from jaxlang.ops.dispatch import implementation

_ONE_HOT_LIMIT = 512


def look_up(
    table: Float[Array, "rows width"], index: Int[Array, "*shape"]
) -> Float[Array, "*shape width"]:
    """`table[index]`."""
    if implementation() == "xla" and len(table) <= _ONE_HOT_LIMIT:
        # The gradient of a matmul is a matmul, where a gather's is a contended scatter.
        padded = jnp.pad(table, ((0, -len(table) % 16), (0, 0)))  # To the tensor cores' tiles.
        return jax.nn.one_hot(index, len(padded), dtype=table.dtype) @ padded
    # A half-precision scatter with repeated indices is slow, and loses small terms.
    return table.astype(jnp.float32).at[index].get(mode="clip").astype(table.dtype)


class Lookup(NamedTuple):
    """The sequence `table[tokens]`, left unevaluated.

    A small alphabet has fewer rows than a batch has positions, so the first linear layer costs
    less when it is folded into the table. Without tokens, `table` is the sequence itself.
    """

    table: Float[Array, "... width"]
    tokens: Int[Array, "batch time"] | None = None

    def dense(self) -> Float[Array, "batch time width"]:
        return self.table if self.tokens is None else look_up(self.table, self.tokens)

    def worth_folding(self) -> bool:
        return self.tokens is not None and len(self.table) < self.tokens.size

    def flat(self) -> tuple[Float[Array, "rows width"], Int[Array, "batch time"]]:
        """A two-dimensional table and an index into it."""
        if self.tokens is not None:
            return self.table, self.tokens
        batch, time, width = self.table.shape
        return self.table.reshape(-1, width), jnp.arange(batch * time).reshape(batch, time)
