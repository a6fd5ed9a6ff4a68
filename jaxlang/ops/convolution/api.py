"""y[b, t] = Σ_k x[b, t + k - (taps - 1) // 2] @ kernel[k], for kernels of several widths.

Masked positions, and those past either end, count as zero vectors.
"""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.convolution import cpu, xla
from jaxlang.ops.convolution.windows import Kernels
from jaxlang.ops.dispatch import implementation, on_gpu
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.pooling import masked_max

_LONE_WORD, _MANY_POSITIONS = 64, 1 << 15


def convolve(
    inputs: Lookup, kernels: Kernels, mask: Bool[Array, "batch time"]
) -> Float[Array, "batch time features"]:
    """Every kernel's response to the window centred on each position, side by side."""
    match implementation():
        case "cpu" if inputs.worth_folding():
            return cpu.look_up_windows(*cpu.fold(inputs, kernels, mask))
        case "cpu" if mask.size <= _LONE_WORD:
            compute = cpu.matmul_for_each_kernel
        case "reference":
            compute = reference
        case _:
            # A GPU's own convolution takes more kernel launches, but copies no windows.
            compute = reference if on_gpu() and mask.size >= _MANY_POSITIONS else xla.one_matmul
    return compute(jnp.where(mask[..., None], inputs.dense(), 0), kernels)


def convolve_and_max(
    inputs: Lookup, kernels: Kernels, mask: Bool[Array, "batch time"]
) -> Float[Array, "batch features"]:
    """`masked_max` of `convolve`."""
    if implementation() == "cpu" and inputs.worth_folding():
        return cpu.folded_max(*cpu.fold(inputs, kernels, mask), mask)
    return masked_max(convolve(inputs, kernels, mask), mask)


def reference(x: Array, kernels: Kernels) -> Array:
    layout = "NWC", "WIO", "NWC"
    responses = [lax.conv_general_dilated(x, k, (1,), "SAME", None, None, layout) for k in kernels]
    return jnp.concatenate(responses, axis=-1)
