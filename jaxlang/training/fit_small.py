"""Fitting a judge: a few thousand weights, on examples that fit in memory."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import jax
import numpy as np
import optax


def fit_weights(
    loss: Callable[..., jax.Array],
    start: dict[str, np.ndarray],
    examples: tuple[Any, ...],
    drawn: np.ndarray,
    rate: float,
    decay: float,
) -> dict[str, np.ndarray]:
    """A step of AdamW on `loss(weights, *batch)` for each row of example numbers in `drawn`."""
    optimiser = optax.adamw(optax.cosine_decay_schedule(rate, len(drawn)), weight_decay=decay)

    @jax.jit
    def step(weights: Any, moments: Any, batch: Any) -> Any:
        updates, moments = optimiser.update(jax.grad(loss)(weights, *batch), moments, weights)
        return optax.apply_updates(weights, updates), moments

    # Optax mixes its integer counters with floats, which a caller's strict mode would refuse.
    with jax.numpy_dtype_promotion("standard"):
        weights, moments = start, optimiser.init(start)
        for rows in drawn:
            weights, moments = step(weights, moments, jax.tree.map(itemgetter(rows), examples))
    return jax.device_get(weights)
