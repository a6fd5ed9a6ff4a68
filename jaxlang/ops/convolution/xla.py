"""Convolutions for any device."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array

from jaxlang.ops.convolution.windows import (
    Kernels,
    as_one_kernel,
    im2col,
    shifted,
    with_zero_row,
)
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.indexing import add_rows, take_rows
from jaxlang.ops.softmax import EXCLUDED

FOLD_POSITIONS = 1 << 13


def one_matmul(x: Array, kernels: Kernels) -> Array:
    """The gradient of `lax.conv` is slow inside a scanned step on a CPU, and this is not."""
    kernel = as_one_kernel(kernels)
    return im2col(x, len(kernel)) @ lax.collapse(kernel, 0, 2)


def folded_max(inputs: Lookup, kernels: Kernels, mask: Array) -> Array:
    """With the embedding folded into the kernel, a window's response is a look-up for each tap."""
    kernel = as_one_kernel(kernels)
    table, tokens = with_zero_row(inputs, mask, len(kernel))
    return _max(jnp.einsum("vw,twf->vtf", table, kernel), tokens, mask)


def _responses(table: Array, tokens: Array, mask: Array) -> Array:
    taps, rows = table.shape[1], lax.collapse(table, 0, 2)
    first, *others = (
        take_rows(rows, seen * taps + tap) for tap, seen in enumerate(shifted(tokens, taps))
    )
    return jnp.where(mask[..., None], sum(others, first), EXCLUDED)


@jax.custom_vjp
def _max(table: Array, tokens: Array, mask: Array) -> Array:
    """The look-ups fuse into the reduction, so no response reaches memory."""
    return _responses(table, tokens, mask).max(1)


def _forward(table: Array, tokens: Array, mask: Array) -> tuple[Array, Any]:
    responses = _responses(table, tokens, mask)
    return responses.max(1), (table, tokens, responses.argmax(1))


def _backward(saved: Any, d_highest: Array) -> tuple[Array, None, None]:
    """Only the winning window of each filter has a gradient: one number a tap."""
    table, tokens, argmax = saved
    _, taps, features = table.shape
    tap, starts = jnp.arange(taps)[:, None], jnp.arange(len(tokens)) * tokens.shape[1]
    winners = take_rows(tokens.ravel(), (argmax + starts[:, None])[:, None] + tap)
    cells = (winners * taps + tap) * features + jnp.arange(features)
    updates = jnp.broadcast_to(d_highest[:, None], cells.shape)
    summed = add_rows(jnp.zeros(table.size, jnp.float32), cells.ravel(), updates.ravel())
    return summed.reshape(table.shape).astype(table.dtype), None, None


_max.defvjp(_forward, _backward)
