"""The whole recurrence in one kernel, and its gradient in another."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.mosaic import pull_back
from jaxlang.ops.recurrence.cells import Cell
from jaxlang.ops.recurrence.hopper_scan import Parts, Plan, resident_scan
from jaxlang.ops.recurrence.hopper_scan import plan_scan as plan_scan


def recurrence(
    cell: Cell,
    reverse: bool,
    plan: Plan,
    x_proj: Float[Array, "batch time gates"],
    kernel: Float[Array, "width gates"],
    bias: Float[Array, " gates"],
    mask: Bool[Array, "batch time"],
) -> Float[Array, "batch time width"]:
    """`recurrence`. A unit that is added as padding has no weights, and so stays at zero."""
    batch, width = len(mask), len(kernel)
    examples, units = (0, plan.batch - batch), (0, plan.width - width)

    def padded(array: Array, *padding: tuple[int, int]) -> Array:
        gates = array.reshape(*array.shape[:-1], cell.gates, width)
        return lax.collapse(jnp.pad(gates, (*padding, (0, 0), units)), len(padding))

    steps = jnp.pad(mask.T, ((0, 0), examples)).astype(jnp.float32)
    operands = padded(x_proj, examples, (0, 0)), padded(kernel, units), padded(bias)
    return _recurrence(cell, reverse, plan, *operands, steps)[:batch, :, :width]


def _scan(
    keep: bool, cell: Cell, reverse: bool, plan: Plan, x_proj: Array, *weights_and_mask: Array
) -> list[Array]:
    """Each step's output; with `keep`, its `h_proj` and other state, and its prior output too."""

    def step(multiply: Any, before: Parts, mask: Array, x_proj: Parts) -> Any:
        h_proj = multiply(before[:1])
        state = cell.step(mask, x_proj, h_proj, tuple(before))
        history = [[*h_proj, *before[1:]]] if keep else []
        return list(state), [[jnp.where(mask, state[0], 0)], *history]

    kernel, bias, mask = weights_and_mask
    parts = [1, cell.gates + cell.states - 1] if keep else [1]
    return resident_scan(
        step, plan, kernel.T, bias, mask, [x_proj], cell.states, parts, reverse, keep
    )


@partial(jax.custom_vjp, nondiff_argnums=(0, 1, 2))
def _recurrence(cell: Cell, reverse: bool, plan: Plan, *operands: Array) -> Array:
    return _scan(False, cell, reverse, plan, *operands)[0]


def _forward(cell: Cell, reverse: bool, plan: Plan, *operands: Array) -> tuple[Array, Any]:
    outputs, history, priors = _scan(True, cell, reverse, plan, *operands)
    return outputs, (operands, priors, history)


def _backward(cell: Cell, reverse: bool, plan: Plan, saved: Any, d_outputs: Array) -> Any:
    (x_proj, kernel, _, mask), priors, history = saved

    def step(multiply: Any, d_state: Parts, mask: Array, *given: Parts) -> Any:
        (d_output,), x_proj, prior, history = given
        h_proj, before = history[: cell.gates], (*prior, *history[cell.gates :])
        d_after = d_state[0] + jnp.where(mask, d_output, 0), *d_state[1:]
        d_x_proj, d_h_proj, d_before = pull_back(
            partial(cell.step, mask), (x_proj, h_proj, before), d_after
        )
        return [d_before[0] + multiply(d_h_proj)[0], *d_before[1:]], [d_x_proj]

    inputs = d_outputs, x_proj, priors, history
    d_x_proj, d_h_proj = resident_scan(
        step, plan, kernel, None, mask, inputs, cell.states, [cell.gates], not reverse
    )
    return d_x_proj, jnp.einsum("btw,btg->wg", priors, d_h_proj), d_h_proj.sum((0, 1)), None


_recurrence.defvjp(_forward, _backward)
