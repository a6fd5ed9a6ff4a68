"""A linear layer, softmax and cross-entropy in one, for vocabularies of thousands."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.dispatch import current_form
from jaxlang.ops.indexing import add_rows, set_rows, take_rows
from jaxlang.ops.real_rows import fold_chunks


def linear_cross_entropy(
    features: Float[Array, "rows width"],
    kernel: Float[Array, "classes width"],
    bias: Float[Array, " classes"],
    targets: Int[Array, " rows"],
    mask: Bool[Array, " rows"],
) -> tuple[Float[Array, ""], Bool[Array, " rows"]]:
    """The summed loss of the rows where `mask` is true, and which rank their target first."""
    targets = jnp.where(mask, targets, 0)
    if current_form() == "cpu":
        return _chunked(features, kernel, bias, targets, mask)
    return _whole(features, kernel, bias, targets, mask)


def _whole(features: Array, kernel: Array, bias: Array, targets: Array, mask: Array) -> Any:
    logits = (features @ kernel.T + bias).astype(jnp.float32)
    chosen = jnp.where(jnp.arange(len(bias)) == targets[:, None], logits, 0).sum(-1)
    losses = jax.nn.logsumexp(logits, -1) - chosen
    return jnp.where(mask, losses, 0).sum(), mask & (chosen >= logits.max(-1))


def _loss_and_gradients(
    features: Array, kernel: Array, bias: Array, targets: Array, mask: Array
) -> Any:
    """The loss is a scalar, so its gradient can be formed while each chunk's logits are at hand."""

    def visit(carry: Any, places: Array) -> Any:
        loss, hits, d_features, d_kernel, d_bias = carry
        x, wanted, real = (
            take_rows(features, places),
            take_rows(targets, places),
            places < len(mask),
        )
        logits = (x @ kernel.T + bias).astype(jnp.float32)
        top, chosen = logits.max(-1), logits[jnp.arange(len(x)), wanted]
        odds = jnp.exp(logits - top[:, None])
        total = odds.sum(-1)
        # Subtracting the total at the target leaves (softmax - one_hot) * total.
        odds = odds.at[jnp.arange(len(x)), wanted].add(-total).astype(x.dtype)
        scale = jnp.where(real, 1 / total, 0).astype(x.dtype)
        return (
            loss + jnp.where(real, jnp.log(total) + top - chosen, 0).sum(),
            set_rows(hits, places, chosen >= top),
            add_rows(d_features, places, odds @ kernel * scale[:, None]),
            d_kernel + odds.T @ (x * scale[:, None]),
            d_bias + scale @ odds,
        )

    zeros = jax.tree.map(jnp.zeros_like, (mask, features, kernel, bias))
    size = min(max(len(mask) // 8, 128), 512)
    loss, hits, *gradients = fold_chunks(visit, (jnp.float32(0), *zeros), mask, size)
    return (loss, hits), gradients


def _scale_gradients(gradients: Any, cotangents: Any) -> Any:
    return *(gradient * cotangents[0].astype(gradient.dtype) for gradient in gradients), None, None


_chunked = jax.custom_vjp(_whole)
_chunked.defvjp(_loss_and_gradients, _scale_gradients)
