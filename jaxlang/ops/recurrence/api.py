"""A masked recurrence over time."""

from functools import partial

from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.dispatch import current_form, kernels_apply
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.recurrence.cells import Cell
from jaxlang.ops.recurrence.cpu import tiled_recurrence
from jaxlang.ops.recurrence.xla import scan_cell, scanned_recurrence


def recurrence(
    cell: Cell,
    drive: Lookup,
    kernel: Float[Array, "width gates*width"],
    bias: Float[Array, " gates*width"],
    mask: Bool[Array, "batch time"],
    *,
    reverse: bool = False,
) -> Float[Array, "batch time width"]:
    """The cell's output at each position, from a zero state.

    A masked position leaves the state as it is and gives zeros, so padding changes nothing in
    either direction.
    """
    if kernels_apply(drive.table, kernel, bias):
        from jaxlang.ops.recurrence.hopper import hopper_recurrence
        from jaxlang.ops.recurrence.hopper_scan import plan_scan

        if plan := plan_scan(len(kernel), cell.gates, len(mask)):
            return hopper_recurrence(cell, reverse, plan, drive.dense(), kernel, bias, mask)
    if current_form() == "cpu":
        return tiled_recurrence(cell, reverse, *drive.flat(), kernel, bias, mask)
    steps, real = drive.dense().swapaxes(0, 1), mask.T[..., None]
    if current_form() == "accelerator":
        return scanned_recurrence(cell, reverse, steps, kernel, bias, real).swapaxes(0, 1)
    # The ONNX converter takes a reversed array, but not a reversed scan.
    flip = partial(lax.rev, dimensions=(0,)) if reverse else lambda array: array
    return flip(scan_cell(cell, False, flip(steps), kernel, bias, flip(real))[0]).swapaxes(0, 1)
