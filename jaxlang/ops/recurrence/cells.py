"""The gate arithmetic of one recurrent step, in PyTorch's gate order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Bool, Float

Gates = Sequence[Float[Array, "batch width"]]
State = tuple[Float[Array, "batch width"], ...]


class Cell(NamedTuple):
    """`update(drive, feedback, state)` gives the next state, whose first part is the output.

    `drive` is the projected input and `feedback` the projected previous output.
    """

    update: Callable[[Gates, Gates, State], State]
    gates: int
    states: int

    def split(self, joined: Float[Array, "... gates*width"]) -> list[Array]:
        return jnp.split(joined, self.gates, axis=-1)

    def step(
        self, real: Bool[Array, "batch 1"], drive: Gates, feedback: Gates, state: State
    ) -> State:
        """`update` on the real rows; the others keep their state."""
        updated = self.update(drive, feedback, state)
        return tuple(jnp.where(real, new, old) for new, old in zip(updated, state, strict=True))


def _gru(drive: Gates, feedback: Gates, state: State) -> State:
    reset = sigmoid(drive[0] + feedback[0])
    keep = sigmoid(drive[1] + feedback[1])
    new = jnp.tanh(drive[2] + reset * feedback[2])
    return (new + keep * (state[0] - new),)


def _lstm(drive: Gates, feedback: Gates, state: State) -> State:
    write, keep, new, read = (a + b for a, b in zip(drive, feedback, strict=True))
    memory = sigmoid(keep) * state[1] + sigmoid(write) * jnp.tanh(new)
    return sigmoid(read) * jnp.tanh(memory), memory


CELLS = {"gru": Cell(_gru, gates=3, states=1), "lstm": Cell(_lstm, gates=4, states=2)}
