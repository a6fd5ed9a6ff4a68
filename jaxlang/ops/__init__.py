"""Pure array functions.

Each operation states its formula and its reference implementation in one file, and chooses there
among faster implementations that give the same values. Those have a file each: `cpu`, `xla` for
any accelerator, and `hopper` for Pallas kernels.
"""

from jaxlang.ops.dispatch import hopper_kernels, plain_forms

__all__ = ["hopper_kernels", "plain_forms"]
