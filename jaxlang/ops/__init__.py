"""Pure array functions. Each picks the fastest form for the device, beside its plain definition."""

from jaxlang.ops.dispatch import hopper_kernels, plain_forms

__all__ = ["hopper_kernels", "plain_forms"]
