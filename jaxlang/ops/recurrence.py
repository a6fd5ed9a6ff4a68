"""A masked recurrence over time."""

from jaxtyping import Array, Bool, Float

from jaxlang.ops.cells import Cell
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.forms import current_form
from jaxlang.ops.scanned_recurrence import scan_cell, scanned_recurrence
from jaxlang.ops.tiled_recurrence import tiled_recurrence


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
    if current_form() == "cpu":
        return tiled_recurrence(cell, reverse, *drive.flat(), kernel, bias, mask)
    inputs = cell, reverse, drive.dense().swapaxes(0, 1), kernel, bias, mask.T[..., None]
    outputs = scan_cell(*inputs)[0] if current_form() == "plain" else scanned_recurrence(*inputs)
    return outputs.swapaxes(0, 1)
