"""The gate arithmetic of one recurrent step, in PyTorch's gate order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float

Gates = Sequence[Float[Array, "batch width"]]
State = tuple[Float[Array, "batch width"], ...]


class Cell(NamedTuple):
    """`update(x_proj, h_proj, state)` gives the next state, whose first part is the output h.

    `x_proj` is the projected input and `h_proj` the projected previous output, gate by gate.
    """

    update: Callable[[Gates, Gates, State], State]
    gates: int
    states: int

    def split(self, joined: Float[Array, "... joined"]) -> list[Array]:
        return jnp.split(joined, self.gates, axis=-1)

    def step(self, mask: Array, x_proj: Gates, h_proj: Gates, state: State) -> State:
        """`update` where `mask` is true. The other rows keep their state."""
        updated = self.update(x_proj, h_proj, state)
        return tuple(jnp.where(mask, new, old) for new, old in zip(updated, state, strict=True))


def _gru(x_proj: Gates, h_proj: Gates, state: State) -> State:
    r = sigmoid(x_proj[0] + h_proj[0])
    z = sigmoid(x_proj[1] + h_proj[1])
    n = jnp.tanh(x_proj[2] + r * h_proj[2])
    return (n + z * (state[0] - n),)


def _lstm(x_proj: Gates, h_proj: Gates, state: State) -> State:
    i, f, g, o = (x + h for x, h in zip(x_proj, h_proj, strict=True))
    c = sigmoid(f) * state[1] + sigmoid(i) * jnp.tanh(g)
    return sigmoid(o) * jnp.tanh(c), c


CELLS = {"gru": Cell(_gru, gates=3, states=1), "lstm": Cell(_lstm, gates=4, states=2)}
