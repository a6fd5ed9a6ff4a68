"""The recurrence for accelerators: a scan, with the weights' gradient taken out of the loop.

Autodiff would add a thin matmul to that gradient at every step. Here the backward loop keeps
only what depends on the next step, and one large matmul follows it.
"""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jaxtyping import Array, Bool, Float

from jaxlang.ops.dispatch import on_gpu
from jaxlang.ops.recurrence.cells import Cell, State


def _unroll() -> int:
    """A GPU launches kernels for a loop's counter and stacks. More steps cost compile time."""
    return 8 if on_gpu() else 1


def _advance(cell: Cell, mask: Array, x_proj: Array, h_proj: Array, state: State) -> State:
    return cell.step(mask, cell.split(x_proj), cell.split(h_proj), state)


@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def recurrence(
    cell: Cell,
    reverse: bool,
    x_proj: Float[Array, "time batch gates"],
    kernel: Float[Array, "width gates"],
    bias: Float[Array, " gates"],
    mask: Bool[Array, "time batch 1"],
) -> Float[Array, "time batch width"]:
    return _forward(cell, reverse, x_proj, kernel, bias, mask)[0]


def _forward(
    cell: Cell, reverse: bool, x_proj: Array, kernel: Array, bias: Array, mask: Array
) -> Any:
    def step(before: State, inputs: tuple[Array, Array]) -> tuple[State, Any]:
        x_proj, mask = inputs
        h_proj = before[0] @ kernel + bias
        state = _advance(cell, mask, x_proj, h_proj, before)
        return state, (jnp.where(mask, state[0], 0), h_proj, before)

    zeros = (jnp.zeros((x_proj.shape[1], len(kernel)), kernel.dtype),) * cell.states
    outputs, *history = lax.scan(step, zeros, (x_proj, mask), reverse=reverse, unroll=_unroll())[1]
    return outputs, (x_proj, kernel, mask, *history)


def _backward(cell: Cell, reverse: bool, saved: Any, d_outputs: Array) -> tuple[Array | None, ...]:
    x_proj, kernel, mask, h_proj, states = saved

    def step(d_state: State, inputs: Any) -> tuple[State, tuple[Array, Array]]:
        mask, d_output, *primals = inputs
        _, pull_back = jax.vjp(partial(_advance, cell, mask), *primals)
        d_x_proj, d_h_proj, d_state = pull_back(
            (d_state[0] + jnp.where(mask, d_output, 0), *d_state[1:])
        )
        return (d_state[0] + d_h_proj @ kernel.T, *d_state[1:]), (d_x_proj, d_h_proj)

    zeros = tuple(jnp.zeros_like(part[0]) for part in states)
    inputs = mask, d_outputs, x_proj, h_proj, states
    d_x_proj, d_h_proj = lax.scan(step, zeros, inputs, reverse=not reverse, unroll=_unroll())[1]
    return d_x_proj, jnp.einsum("tbw,tbg->wg", states[0], d_h_proj), d_h_proj.sum((0, 1)), None


recurrence.defvjp(_forward, _backward)
