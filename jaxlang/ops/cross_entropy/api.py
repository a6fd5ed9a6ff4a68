"""loss = Σ_i mask[i] · -log softmax(features[i] @ kernel.T + bias)[targets[i]]"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.cross_entropy import cpu
from jaxlang.ops.dispatch import implementation


def linear_cross_entropy(
    features: Float[Array, "rows width"],
    kernel: Float[Array, "classes width"],
    bias: Float[Array, " classes"],
    targets: Int[Array, " rows"],
    mask: Bool[Array, " rows"],
) -> tuple[Float[Array, ""], Bool[Array, " rows"]]:
    """The summed loss of the rows where `mask` is true, and which rank their target first."""
    compute = _chunked if implementation() == "cpu" else reference
    return compute(features, kernel, bias, jnp.where(mask, targets, 0), mask)


def reference(
    features: Array, kernel: Array, bias: Array, targets: Array, mask: Array
) -> tuple[Array, Array]:
    logits = (features @ kernel.T + bias).astype(jnp.float32)
    # A comparison fuses with the softmax's reductions, where Optax's gather does not.
    chosen = jnp.where(jnp.arange(len(bias)) == targets[:, None], logits, 0).sum(-1)
    losses = jax.nn.logsumexp(logits, -1) - chosen
    return jnp.where(mask, losses, 0).sum(), mask & (chosen >= logits.max(-1))


_chunked = jax.custom_vjp(reference)
_chunked.defvjp(cpu.forward, cpu.backward)
