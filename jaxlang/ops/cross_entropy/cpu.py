"""The loss and its gradient together, a chunk of rows at a time, so that logits stay in cache."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array

from jaxlang.ops.indexing import add_rows, set_rows, take_rows
from jaxlang.ops.masked_rows import fold_chunks


def forward(features: Array, kernel: Array, bias: Array, targets: Array, mask: Array) -> Any:
    """The loss is a scalar, so the residuals can be the gradients themselves."""

    def visit(carry: Any, positions: Array) -> Any:
        loss, hits, d_features, d_kernel, d_bias = carry
        x, wanted = take_rows(features, positions), take_rows(targets, positions)
        valid = positions < len(mask)
        logits = (x @ kernel.T + bias).astype(jnp.float32)
        top, chosen = logits.max(-1), logits[jnp.arange(len(x)), wanted]
        exps = jnp.exp(logits - top[:, None])
        total = exps.sum(-1)
        # Subtracting the total at the target leaves (softmax - one_hot) * total.
        exps = exps.at[jnp.arange(len(x)), wanted].add(-total).astype(x.dtype)
        scale = jnp.where(valid, 1 / total, 0).astype(x.dtype)
        return (
            loss + jnp.where(valid, jnp.log(total) + top - chosen, 0).sum(),
            set_rows(hits, positions, chosen >= top),
            add_rows(d_features, positions, exps @ kernel * scale[:, None]),
            d_kernel + exps.T @ (x * scale[:, None]),
            d_bias + scale @ exps,
        )

    zeros = jax.tree.map(jnp.zeros_like, (mask, features, kernel, bias))
    size = min(max(len(mask) // 8, 128), 512)
    loss, hits, *gradients = fold_chunks(visit, (jnp.float32(0), *zeros), mask, size)
    return (loss, hits), gradients


def backward(gradients: Any, cotangents: Any) -> Any:
    return *(gradient * cotangents[0].astype(gradient.dtype) for gradient in gradients), None, None
