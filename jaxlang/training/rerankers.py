"""Fitting a reranker: a few thousand weights, on examples that fit in memory."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import jax
import numpy as np
import optax


def fit_reranker(
    loss: Callable[..., jax.Array],
    start: dict[str, np.ndarray],
    examples: tuple[Any, ...],
    drawn: np.ndarray,
    rate: float,
    decay: float,
) -> dict[str, np.ndarray]:
    """Minimise a loss with AdamW and a cosine schedule.

    Args:
        loss: Called as `loss(weights, *batch)`.
        start: The initial weights.
        examples: Arrays, or trees of them, with a row for each example.
        drawn: The example indices of each step's batch, as [steps, batch].
        rate: The peak learning rate.
        decay: The weight decay.

    Returns:
        The weights after the last step.
    """
    optimiser = optax.adamw(optax.cosine_decay_schedule(rate, len(drawn)), weight_decay=decay)

    @jax.jit
    def step(weights: Any, opt_state: Any, batch: Any) -> Any:
        updates, opt_state = optimiser.update(jax.grad(loss)(weights, *batch), opt_state, weights)
        return optax.apply_updates(weights, updates), opt_state

    # Optax mixes its integer counters with floats, which a caller's strict mode would refuse.
    with jax.numpy_dtype_promotion("standard"):
        weights, opt_state = start, optimiser.init(start)
        for rows in drawn:
            weights, opt_state = step(weights, opt_state, jax.tree.map(itemgetter(rows), examples))
    return jax.device_get(weights)
