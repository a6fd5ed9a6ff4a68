"""Table look-ups, and rows of a table that stand for a sequence without being copied out."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.dispatch import current_form
from jaxlang.ops.real_rows import map_real_rows

_ONE_HOT_LIMIT = 512
_FEW_POSITIONS, _FEW_ROWS = 64, 512  # Below these, finding what to skip costs more than it saves.
_SMALLEST_CHUNK, _LARGEST_CHUNK = 16, 256


@jax.custom_vjp
def _affine(weights: tuple[Array, Array], rows: Array, _: None) -> Array:
    return rows @ weights[0] + weights[1]


def _affine_backward(saved: tuple[Array, Array], d_outputs: Array) -> Any:
    """XLA's fast CPU products take no transposed left side, so that is copied out first."""
    kernel, rows = saved
    d_kernel = lax.optimization_barrier(rows.T) @ d_outputs
    return (d_kernel, d_outputs.sum(0)), d_outputs @ kernel.T, None


_affine.defvjp(lambda w, rows, _: (_affine(w, rows, None), (w[0], rows)), _affine_backward)


def look_up(
    table: Float[Array, "rows width"], index: Int[Array, "..."]
) -> Float[Array, "... width"]:
    """`table[index]`."""
    if current_form() == "accelerator" and len(table) <= _ONE_HOT_LIMIT:
        # The gradient of a product is a product, where a gather's is a contended scatter.
        return jnp.matmul(jax.nn.one_hot(index, len(table), dtype=table.dtype), table)
    # A half-precision scatter with repeated indices is slow, and loses small terms.
    return table.astype(jnp.float32).at[index].get(mode="clip").astype(table.dtype)


class Lookup(NamedTuple):
    """The sequence `table[tokens]`, left unevaluated.

    A small alphabet has fewer rows than a batch has positions, so the first linear layer costs
    less when it is applied to the table. Without tokens, `table` is the sequence itself.
    """

    table: Float[Array, "... width"]
    tokens: Int[Array, "batch time"] | None = None

    def dense(self) -> Float[Array, "batch time width"]:
        return self.table if self.tokens is None else look_up(self.table, self.tokens)

    def worth_folding(self) -> bool:
        return self.tokens is not None and len(self.table) < self.tokens.size

    def project(
        self,
        kernel: Float[Array, "width out"],
        bias: Float[Array, " out"],
        mask: Bool[Array, "batch time"],
    ) -> "Lookup":
        """`self.dense() @ kernel + bias`, where `mask` is true."""
        skips = current_form() == "cpu" and mask.size > _FEW_POSITIONS
        if current_form() != "plain" and self.worth_folding():
            if not skips or len(self.table) <= _FEW_ROWS:
                return Lookup(self.table @ kernel + bias, self.tokens)
        elif not skips:
            return Lookup(self.dense() @ kernel + bias)
        if self.tokens is None:
            (rows, index), real = self.flat(), mask.ravel()
        else:
            # Even in a large alphabet, a batch has far fewer distinct tokens than positions.
            wanted = jnp.where(mask, self.tokens, len(self.table))
            present = jnp.zeros(len(self.table), bool).at[wanted].set(True, mode="drop")
            most = min(mask.size, len(present))
            distinct = jnp.flatnonzero(present, size=most, fill_value=len(present))
            rows, real = look_up(self.table, distinct), distinct < len(present)
            index = jnp.maximum(present.cumsum(dtype=jnp.int32) - 1, 0)[self.tokens]
        chunk = min(max(len(rows) // 8, _SMALLEST_CHUNK), _LARGEST_CHUNK)
        return Lookup(map_real_rows(_affine, chunk, (kernel, bias), rows, None, real), index)

    def flat(self) -> tuple[Float[Array, "rows width"], Int[Array, "batch time"]]:
        """A two-dimensional table and an index into it."""
        if self.tokens is not None:
            return self.table, self.tokens
        batch, time, width = self.table.shape
        return self.table.reshape(-1, width), jnp.arange(batch * time).reshape(batch, time)
