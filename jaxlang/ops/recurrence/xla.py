"""The recurrence for accelerators: a scan, with the weights' gradient taken out of the loop.

Autodiff would add a thin product to that gradient at every step. Here the backward loop keeps
only what depends on the next step, and one large product follows it.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.dispatch import on_gpu
from jaxlang.ops.recurrence.cells import Cell, State


def _unrolled_steps() -> int:
    """A GPU launches kernels for a loop's counter and stacks. More steps cost compile time."""
    return 8 if on_gpu() else 1


def scan_cell(
    cell: Cell,
    reverse: bool,
    drive: Float[Array, "time batch gates*width"],
    kernel: Float[Array, "width gates*width"],
    bias: Float[Array, " gates*width"],
    real: Bool[Array, "time batch 1"],
    unroll: int = 1,
) -> tuple[Float[Array, "time batch width"], Any]:
    """The definition of the recurrence: its outputs, and each step's feedback and prior state."""

    def step(before: State, inputs: tuple[Array, Array]) -> tuple[State, Any]:
        drive, real = inputs
        feedback = before[0] @ kernel + bias
        state = _advance(cell, real, drive, feedback, before)
        return state, (jnp.where(real, state[0], 0), (feedback, before))

    zeros = (jnp.zeros((drive.shape[1], len(kernel)), kernel.dtype),) * cell.states
    return lax.scan(step, zeros, (drive, real), reverse=reverse, unroll=unroll)[1]


def _advance(cell: Cell, real: Array, drive: Array, feedback: Array, state: State) -> State:
    return cell.step(real, cell.split(drive), cell.split(feedback), state)


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def scanned_recurrence(
    cell: Cell, reverse: bool, drive: Array, kernel: Array, bias: Array, real: Array
) -> Array:
    return _forward(cell, reverse, drive, kernel, bias, real)[0]


def _forward(
    cell: Cell, reverse: bool, drive: Array, kernel: Array, bias: Array, real: Array
) -> Any:
    outputs, history = scan_cell(cell, reverse, drive, kernel, bias, real, _unrolled_steps())
    return outputs, (drive, kernel, real, history)


def _backward(cell: Cell, reverse: bool, saved: Any, d_outputs: Array) -> tuple[Array | None, ...]:
    drive, kernel, real, (feedbacks, states) = saved

    def step(d_state: State, inputs: Any) -> tuple[State, tuple[Array, Array]]:
        real, d_output, *primals = inputs
        _, pull_back = jax.vjp(partial(_advance, cell, real), *primals)
        d_drive, d_feedback, d_state = pull_back(
            (d_state[0] + jnp.where(real, d_output, 0), *d_state[1:])
        )
        return (d_state[0] + d_feedback @ kernel.T, *d_state[1:]), (d_drive, d_feedback)

    zeros = tuple(jnp.zeros_like(part[0]) for part in states)
    inputs = real, d_outputs, drive, feedbacks, states
    unroll = _unrolled_steps()
    d_drive, d_feedbacks = lax.scan(step, zeros, inputs, reverse=not reverse, unroll=unroll)[1]
    return d_drive, jnp.einsum("tbw,tbg->wg", states[0], d_feedbacks), d_feedbacks.sum((0, 1)), None


scanned_recurrence.defvjp(_forward, _backward)
