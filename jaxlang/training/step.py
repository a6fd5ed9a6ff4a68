"""The compiled training step."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax import lax
from jaxtyping import Array, Float, Int

from jaxlang.models.saved import named_weights, with_weights
from jaxlang.ops.dropout import fold_in
from jaxlang.tasks import Task
from jaxlang.training.devices import compute_dtype
from jaxlang.training.optimiser import optimiser, schedule


class TrainState(NamedTuple):
    batches: Int[Array, ""]
    key: Array
    parameters: dict[str, Array]
    statistics: dict[str, Array]
    optimiser: optax.OptState
    rate_scale: Float[Array, ""]


class StepMetrics(NamedTuple):
    loss: Array
    accuracy: Array
    gradient_norm: Array
    learning_rate: Array


class Stepper:
    """Trains a model on a task, many steps to a call."""

    def __init__(self, task: Task, model: nnx.Module) -> None:
        self.task, self.config = task, task.config.train
        self.outline = jax.eval_shape(lambda: model)
        self.optimiser = optimiser(self.config)
        self.dtype = compute_dtype(self.config.precision)
        self.resident = jax.device_put(task.resident)
        self.scan = jax.jit(self._scan, donate_argnums=0)

    def initial_state(self, model: nnx.Module) -> TrainState:
        @jax.jit
        def initial(model: nnx.Module) -> TrainState:
            parameters, statistics = (named_weights(model, k) for k in (nnx.Param, nnx.BatchStat))
            key = jax.random.key_data(fold_in(jax.random.key(self.task.config.seed), 1))
            moments = self.optimiser.init(parameters)
            return TrainState(jnp.int32(0), key, parameters, statistics, moments, jnp.float32(1))

        return initial(model)

    def model(self, state: TrainState) -> Any:
        return with_weights(self.outline, state.parameters | state.statistics)

    def draw(self, step: int, steps: int) -> np.ndarray:
        """The batches for `steps` steps from `step` on."""
        examples = self.config.batch_size * self.config.accumulation
        drawn = self.task.draw(step * examples, steps * examples)
        return drawn.reshape(-1, self.config.batch_size, *drawn.shape[1:])

    def run(self, state: TrainState, step: int, steps: int) -> tuple[TrainState, StepMetrics]:
        """Start `steps` steps, and return before they finish. `state` is consumed."""
        return self.scan(state, self.resident, self.draw(step, steps))

    def _scan(
        self, state: TrainState, resident: Any, drawn: Array
    ) -> tuple[TrainState, StepMetrics]:
        return lax.scan(lambda state, batch: self.step(state, resident, batch), state, drawn)

    def step(
        self, state: TrainState, resident: Any, batch: Array
    ) -> tuple[TrainState, StepMetrics]:
        key = fold_in(jax.random.wrap_key_data(state.key), state.batches)

        def loss_of(parameters: dict[str, Array]) -> tuple[Array, Any]:
            model = self.model(state._replace(parameters=optax.tree.cast(parameters, self.dtype)))
            loss, accuracy = self.task.loss(model, resident, batch, key)
            return loss, (accuracy, named_weights(model, nnx.BatchStat))

        (loss, (accuracy, statistics)), gradient = jax.value_and_grad(loss_of, has_aux=True)(
            state.parameters
        )
        # Optax mixes its integer counters with floats, which a caller's strict mode would refuse.
        with jax.numpy_dtype_promotion("standard"):
            updates, moments = self.optimiser.update(gradient, state.optimiser, state.parameters)
            parameters = optax.tree.add_scale(state.parameters, state.rate_scale, updates)
            rate = (
                schedule(self.config)(state.batches // self.config.accumulation) * state.rate_scale
            )
        state = state._replace(
            batches=state.batches + 1,
            parameters=parameters,
            statistics=statistics,
            optimiser=moments,
        )
        return state, StepMetrics(loss, accuracy, optax.tree.norm(gradient), jnp.asarray(rate))
