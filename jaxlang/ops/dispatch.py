"""Which implementation of an operation to trace."""

from contextlib import AbstractContextManager
from typing import Literal

import jax
import jax.numpy as jnp

# A JAX context is part of jit's cache key, so a function is traced again when one changes.
_reference = jax.make_user_context(default_value=False)
_kernels = jax.make_user_context(default_value=False)


def plain_forms(enabled: bool = True) -> AbstractContextManager[None]:
    """Trace each operation as its reference implementation.

    The faster implementations are tested against the references. They have hand-written
    gradients, so forward-mode and higher derivatives need the references.

    Args:
        enabled: False restores the faster implementations.

    Returns:
        A context manager.
    """
    return _reference(enabled)


def hopper_kernels(enabled: bool = True) -> AbstractContextManager[None]:
    """Use the Pallas kernels, which are off by default, on one Hopper GPU in bfloat16.

    Args:
        enabled: False leaves every operation to XLA.

    Returns:
        A context manager.
    """
    return _kernels(enabled)


def on_gpu() -> bool:
    """Whether kernel launches cost time."""
    return jax.default_backend() == "gpu"


def on_one_hopper() -> bool:
    """The compiler cannot divide a kernel among devices."""
    first, *others = jax.devices()
    return not others and getattr(first, "compute_capability", "") == "9.0"


def implementation(*kernel_operands: jax.Array) -> Literal["reference", "cpu", "xla", "hopper"]:
    """The implementation to trace now. An operation that has a kernel passes its operands."""
    if _reference.value:
        return "reference"
    half = {x.dtype for x in kernel_operands} == {jnp.dtype(jnp.bfloat16)}
    if half and _kernels.value and on_one_hopper():
        return "hopper"
    # The CPU implementations regroup a batch's rows, which would undo its division among devices.
    return "cpu" if jax.default_backend() == "cpu" and jax.device_count() == 1 else "xla"
