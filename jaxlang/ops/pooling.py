"""The maximum over time."""

from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int

from jaxlang.ops.dispatch import current_form
from jaxlang.ops.indexing import set_rows
from jaxlang.ops.softmax import EXCLUDED


def masked_max(
    x: Float[Array, "batch time width"], mask: Bool[Array, "batch time"]
) -> Float[Array, "batch width"]:
    """The largest value at a real position, or `EXCLUDED` where there is none."""
    if current_form() == "cpu":
        return _max_by_place(x, mask)
    return jnp.where(mask[..., None], x, EXCLUDED).max(1)


def max_and_place(x: Array, mask: Array) -> tuple[Array, Int[Array, "batch width"]]:
    """Spelt out step by step, since XLA on a CPU fuses that and does not fuse a reduction."""
    steps = [x[:, t] + jnp.where(mask[:, t, None], 0, EXCLUDED) for t in range(x.shape[1])]
    highest = reduce(jnp.maximum, steps)
    places = [jnp.where(step == highest, t, len(steps) - 1) for t, step in enumerate(steps)]
    return highest, reduce(jnp.minimum, places)


@jax.custom_vjp
def _max_by_place(x: Array, mask: Array) -> Array:
    return max_and_place(x, mask)[0]


def _forward(x: Array, mask: Array) -> tuple[Array, Any]:
    highest, place = max_and_place(x, mask)
    return highest, (place, mask)


def _backward(saved: Any, d_highest: Array) -> tuple[Array, None]:
    place, mask = saved
    (batch, width), time = place.shape, mask.shape[1]
    cells = (jnp.arange(batch)[:, None] * time + place) * width + jnp.arange(width)[None]
    d_highest = jnp.where(mask.any(1, keepdims=True), d_highest, 0)
    d_x = set_rows(jnp.zeros(mask.size * width, d_highest.dtype), cells.ravel(), d_highest.ravel())
    return d_x.reshape(batch, time, width), None


_max_by_place.defvjp(_forward, _backward)
