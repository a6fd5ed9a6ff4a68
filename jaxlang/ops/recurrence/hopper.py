"""The whole recurrence in one kernel, and its gradient in another."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from jaxlang.ops.mosaic import pull_back
from jaxlang.ops.recurrence.cells import Cell
from jaxlang.ops.recurrence.hopper_scan import Parts, Plan, resident_scan


def hopper_recurrence(
    cell: Cell,
    reverse: bool,
    plan: Plan,
    drive: Float[Array, "batch time gates*width"],
    kernel: Float[Array, "width gates*width"],
    bias: Float[Array, " gates*width"],
    mask: Bool[Array, "batch time"],
) -> Float[Array, "batch time width"]:
    """`recurrence`. A unit that is added as padding has no weights, and so stays at zero."""
    (batch, time), width = mask.shape, len(kernel)
    examples, units = (0, plan.batch - batch), (0, plan.width - width)

    def by_unit(array: Array, *padding: tuple[int, int]) -> Array:
        gates = array.T.reshape(cell.gates, width, *array.T.shape[1:])
        return jnp.pad(gates, ((0, 0), units, *padding)).reshape(cell.gates * plan.width, -1)

    real = jnp.pad(mask.T, ((0, 0), examples)).ravel().astype(jnp.float32)
    operands = by_unit(drive, (0, 0), examples), by_unit(kernel, units), by_unit(bias)[:, 0]
    outputs = _recurrence(cell, reverse, plan, *operands, real)
    return outputs.reshape(plan.width, time, plan.batch)[:width, :, :batch].T


def _scan(
    keep: bool, cell: Cell, reverse: bool, plan: Plan, drive: Array, *weights_and_real: Array
) -> list[Array]:
    """Each step's prior output and its output; with `keep`, its feedback and other state too."""

    def step(multiply: Any, before: Parts, real: Array, drive: Parts) -> Any:
        feedback = multiply(before[:1])
        state = cell.step(real, drive, feedback, tuple(before))
        history = [[*feedback, *before[1:]]] if keep else []
        return list(state), [[jnp.where(real, state[0], 0)], *history]

    matrix, bias, real = weights_and_real
    parts = [1, cell.gates + cell.states - 1] if keep else [1]
    return resident_scan(step, plan, matrix, bias, real, [drive], cell.states, parts, reverse)


@partial(jax.custom_vjp, nondiff_argnums=(0, 1, 2))
def _recurrence(cell: Cell, reverse: bool, plan: Plan, *operands: Array) -> Array:
    return _scan(False, cell, reverse, plan, *operands)[1]


def _forward(cell: Cell, reverse: bool, plan: Plan, *operands: Array) -> tuple[Array, Any]:
    priors, outputs, history = _scan(True, cell, reverse, plan, *operands)
    return outputs, (operands, priors, history)


def _backward(cell: Cell, reverse: bool, plan: Plan, saved: Any, d_outputs: Array) -> Any:
    (drive, matrix, _, real), priors, history = saved

    def step(multiply: Any, d_state: Parts, real: Array, *given: Parts) -> Any:
        (d_output,), drive, prior, history = given
        feedback, before = history[: cell.gates], (*prior, *history[cell.gates :])
        d_after = d_state[0] + jnp.where(real, d_output, 0), *d_state[1:]
        d_drive, d_feedback, d_before = pull_back(
            partial(cell.step, real), (drive, feedback, before), d_after
        )
        return [d_before[0] + multiply(d_feedback)[0], *d_before[1:]], [d_drive]

    inputs = d_outputs, drive, priors, history
    d_feedback, d_drive = resident_scan(
        step, plan, matrix.T, None, real, inputs, cell.states, [cell.gates], not reverse
    )
    return d_drive, d_feedback @ priors.T, d_feedback.sum(1), None


_recurrence.defvjp(_forward, _backward)
