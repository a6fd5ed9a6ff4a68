"""Filters of several widths over a sequence."""

from collections.abc import Sequence

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.embedding import Lookup
from jaxlang.ops.forms import current_form
from jaxlang.ops.indexing import take_rows


def ngram_convolution(
    inputs: Lookup,
    kernels: Sequence[Float[Array, "_taps width filters"]],
    mask: Bool[Array, "batch time"],
) -> Float[Array, "batch time features"]:
    """Every kernel's response to the window centred on each position, side by side.

    Masked positions, and those past either end, count as zero vectors.
    """
    if current_form() == "plain":
        x = jnp.where(mask[..., None], inputs.dense(), 0)
        layout = ("NWC", "WIO", "NWC")
        responses = [
            lax.conv_general_dilated(x, k, (1,), "SAME", None, None, layout) for k in kernels
        ]
        return jnp.concatenate(responses, axis=-1)

    kernel = _as_one_kernel(kernels)
    table, index = inputs.smallest() if current_form() == "cpu" else Lookup(inputs.dense())
    if index is None:
        # One product, since the gradient of lax.conv is slow inside a scanned step.
        windows = _taps(jnp.where(mask[..., None], table, 0), len(kernel), fill=0)
        return jnp.concatenate(windows, axis=-1) @ kernel.reshape(-1, kernel.shape[-1])
    # With the embedding folded into the filters, a tap is a look-up. An added row is the zero.
    taps = _taps(jnp.where(mask, index, len(table)), len(kernel), fill=len(table))
    table = jnp.pad(table, ((0, 1), (0, 0)))
    return jnp.asarray(sum(take_rows(table @ k, tap) for k, tap in zip(kernel, taps, strict=True)))


def _as_one_kernel(kernels: Sequence[Array]) -> Array:
    """The kernels padded with zeros to the widest, their centres aligned."""
    taps = max(map(len, kernels))
    padded = []
    for kernel in kernels:
        before = (taps - 1) // 2 - (len(kernel) - 1) // 2
        padded.append(jnp.pad(kernel, ((before, taps - len(kernel) - before), (0, 0), (0, 0))))
    return jnp.concatenate(padded, axis=-1)


def _taps(sequence: Array, taps: int, fill: int) -> list[Array]:
    """The sequence as each tap of a centred window sees it."""
    margins = [(0, 0), ((taps - 1) // 2, taps // 2), (0, 0)][: sequence.ndim]
    padded = jnp.pad(sequence, margins, constant_values=fill)
    return [padded[:, tap : tap + sequence.shape[1]] for tap in range(taps)]
