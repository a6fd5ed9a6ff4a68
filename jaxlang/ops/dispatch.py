"""Which form of an operation to trace: the plain definition, or the fastest for the device."""

from contextlib import AbstractContextManager
from typing import Literal

import jax
import jax.numpy as jnp

# A JAX context is part of jit's cache key, so a function traced in one form is traced again
# in the other.
_plain = jax.make_user_context(default_value=False)
_kernels = jax.make_user_context(default_value=False)


def plain_forms(enabled: bool = True) -> AbstractContextManager[None]:
    """Trace each operation as its textbook definition.

    The plain forms are what the fast ones are tested against. They also support forward-mode
    and higher derivatives, which the hand-written gradients of the fast forms do not.
    """
    return _plain(enabled)


def hopper_kernels(enabled: bool = True) -> AbstractContextManager[None]:
    """Trace Pallas kernels where they apply: on one Hopper GPU, in bfloat16.

    They are off by default, since they have matched the plain forms only in Pallas' interpreter.
    """
    return _kernels(enabled)


def on_gpu() -> bool:
    """Several CPU devices also get the accelerator form, but not the choices made for launches."""
    return jax.default_backend() == "gpu"


def on_one_hopper() -> bool:
    """The compiler cannot divide a kernel among devices."""
    first, *others = jax.devices()
    return not others and getattr(first, "compute_capability", "") == "9.0"


def kernels_apply(*operands: jax.Array) -> bool:
    wanted = _kernels.value and not _plain.value
    return wanted and all(x.dtype == jnp.bfloat16 for x in operands) and on_one_hopper()


def current_form() -> Literal["plain", "cpu", "accelerator"]:
    """The form to trace now. Every form gives the same values on every device."""
    if _plain.value:
        return "plain"
    # The CPU forms regroup a batch's rows, which would undo its division among devices.
    return "cpu" if jax.default_backend() == "cpu" and jax.device_count() == 1 else "accelerator"
