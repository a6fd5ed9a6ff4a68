"""A masked recurrence over time."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.cells import Cell, State
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.forms import current_form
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
    if current_form() != "plain":
        return tiled_recurrence(cell, reverse, *drive.flat(), kernel, bias, mask)

    def step(state: State, inputs: tuple[Array, Array]) -> tuple[State, Array]:
        drive, real = inputs
        state = cell.step(real, cell.split(drive), cell.split(state[0] @ kernel + bias), state)
        return state, jnp.where(real, state[0], 0)

    zeros = (jnp.zeros((len(mask), len(kernel)), kernel.dtype),) * cell.states
    inputs = drive.dense().swapaxes(0, 1), mask.T[..., None]
    return lax.scan(step, zeros, inputs, reverse=reverse)[1].swapaxes(0, 1)
