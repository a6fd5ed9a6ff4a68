"""Pure array functions. Each picks the fastest form for the device, beside its plain definition."""

from jaxlang.ops.forms import plain_forms

__all__ = ["plain_forms"]
