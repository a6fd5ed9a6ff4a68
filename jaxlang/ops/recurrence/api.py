"""state[t] = cell(x_proj[t], h[t - 1] @ kernel + bias, state[t - 1]), where h is state[0]."""

import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.dispatch import implementation
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.recurrence import cpu, xla
from jaxlang.ops.recurrence.cells import Cell, State


def recurrence(
    cell: Cell,
    x_proj: Lookup,
    kernel: Float[Array, "width gates"],
    bias: Float[Array, " gates"],
    mask: Bool[Array, "batch time"],
    *,
    reverse: bool = False,
) -> Float[Array, "batch time width"]:
    """The cell's output at each position, from a zero state.

    A masked position leaves the state as it is and gives zeros, so padding changes nothing in
    either direction.
    """
    match implementation(x_proj.table, kernel, bias):
        case "reference":
            return reference(cell, reverse, x_proj.dense(), kernel, bias, mask)
        case "cpu":
            return cpu.recurrence(cell, reverse, *x_proj.flat(), kernel, bias, mask)
        case "hopper":
            from jaxlang.ops.recurrence import hopper

            if plan := hopper.plan_scan(len(kernel), cell.gates, len(mask)):
                return hopper.recurrence(cell, reverse, plan, x_proj.dense(), kernel, bias, mask)
    steps = x_proj.dense().swapaxes(0, 1)
    return xla.recurrence(cell, reverse, steps, kernel, bias, mask.T[..., None]).swapaxes(0, 1)


def reference(
    cell: Cell, reverse: bool, x_proj: Array, kernel: Array, bias: Array, mask: Array
) -> Array:
    def step(state: State, inputs: tuple[Array, Array]) -> tuple[State, Array]:
        x_proj, mask = inputs
        state = cell.step(mask, cell.split(x_proj), cell.split(state[0] @ kernel + bias), state)
        return state, jnp.where(mask, state[0], 0)

    def in_order(steps: Array) -> Array:
        # The ONNX converter takes a reversed array, but not a reversed scan.
        return lax.rev(steps, (0,)) if reverse else steps

    zeros = (jnp.zeros((x_proj.shape[0], len(kernel)), kernel.dtype),) * cell.states
    inputs = in_order(x_proj.swapaxes(0, 1)), in_order(mask.T[..., None])
    return in_order(lax.scan(step, zeros, inputs)[1]).swapaxes(0, 1)
