"""Kernels of several widths as one, and the windows that they read."""

from collections.abc import Sequence

import jax.numpy as jnp
from jaxtyping import Array, Float

from jaxlang.ops.embedding import Lookup

Kernels = Sequence[Float[Array, "_taps width filters"]]


def first_tap(kernel: Array, taps: int) -> int:
    """Where a kernel starts in a window of `taps` with the same centre."""
    return (taps - 1) // 2 - (len(kernel) - 1) // 2


def as_one_kernel(kernels: Kernels) -> Float[Array, "taps width features"]:
    """The kernels side by side, each padded with zeros to the widest."""
    taps = max(map(len, kernels))
    padded = []
    for kernel in kernels:
        before = first_tap(kernel, taps)
        padded.append(jnp.pad(kernel, ((before, taps - len(kernel) - before), (0, 0), (0, 0))))
    return jnp.concatenate(padded, axis=-1)


def _padded(sequence: Array, taps: int, fill: int) -> Array:
    margins = [(0, 0), ((taps - 1) // 2, taps // 2), (0, 0)][: sequence.ndim]
    return jnp.pad(sequence, margins, constant_values=fill)


def shifted(padded: Array, taps: int) -> list[Array]:
    """The sequence as each tap of the window sees it."""
    time = padded.shape[1] - taps + 1
    return [padded[:, tap : tap + time] for tap in range(taps)]


def im2col(x: Float[Array, "batch time width"], taps: int) -> Float[Array, "batch time window"]:
    return jnp.concatenate(shifted(_padded(x, taps, 0), taps), axis=-1)


def with_zero_row(inputs: Lookup, mask: Array, taps: int) -> tuple[Array, Array]:
    """The table with a row of zeros added, and tokens that name it at masks and past the ends."""
    table, tokens = inputs.flat()
    tokens = _padded(jnp.where(mask, tokens, len(table)), taps, len(table))
    return jnp.pad(table, ((0, 1), (0, 0))), tokens
