"""Convolutions for any device."""

from jax import lax
from jaxtyping import Array

from jaxlang.ops.convolution.windows import Kernels, as_one_kernel, im2col


def one_matmul(x: Array, kernels: Kernels) -> Array:
    """The gradient of `lax.conv` is slow inside a scanned step on a CPU, and this is not."""
    kernel = as_one_kernel(kernels)
    return im2col(x, len(kernel)) @ lax.collapse(kernel, 0, 2)
