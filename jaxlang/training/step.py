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
from jaxlang.ops.compiler import tuned_jit
from jaxlang.ops.random import fold_in
from jaxlang.training.devices import Placement, compute_dtype
from jaxlang.training.flat import Convert, flattening
from jaxlang.training.optimiser import optimiser, schedule
from jaxlang.training.task import Task


class TrainState(NamedTuple):
    """What a step reads and updates. The field names are the keys of a checkpoint."""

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
    """Trains a model on a task, many steps to a call. Any seed of the task's config can use it."""

    def __init__(self, task: Task) -> None:
        self.task, self.config = task, task.config.train
        self.abstract_model = jax.eval_shape(task.new_model, jax.random.key(0))
        self.optimiser = optimiser(self.config)
        self.dtype = compute_dtype(self.config.precision)
        self.placement = Placement(self.config.batch_size)
        self.device_data = self.placement.replicate(task.device_data)
        self._initial = jax.jit(self._initial_state)
        self.scan = tuned_jit(self._scan, donate_argnums=0, out_shardings=self.placement.everywhere)

    def _initial_state(self, key: Array) -> TrainState:
        model = self.task.new_model(key)
        parameters, statistics = (named_weights(model, k) for k in (nnx.Param, nnx.BatchStat))
        key_data, opt_state = jax.random.key_data(fold_in(key, 1)), self.optimiser.init(parameters)
        return TrainState(jnp.int32(0), key_data, parameters, statistics, opt_state, jnp.float32(1))

    def initial_state(self, seed: int) -> TrainState:
        """Random weights and a fresh optimiser state, on every device."""
        return self.placement.replicate(self._initial(jax.random.key(seed)))

    def model(self, state: TrainState) -> Any:
        """The Flax module that holds the state's weights."""
        return with_weights(self.abstract_model, state.parameters | state.statistics)

    def draw(self, seed: int, step: int, steps: int) -> Array:
        """The batches for `steps` steps from `step` on. Each process reads only its own share."""
        size, accumulation = self.config.batch_size, self.config.accumulation
        batches = np.arange(step * accumulation, (step + steps) * accumulation)
        own = np.arange(size).reshape(jax.process_count(), -1)[jax.process_index()]
        drawn = self.task.draw((batches[:, None] * size + own).ravel(), seed)
        return self.placement.shard(drawn.reshape(len(batches), len(own), *drawn.shape[1:]))

    def run(self, state: TrainState, drawn: Array) -> tuple[TrainState, StepMetrics]:
        """Start the steps, and return before they finish. `state` is consumed."""
        return self.scan(state, self.device_data, drawn)

    def compile(self, state: TrainState, steps: int) -> jax.stages.Compiled:
        """Compile a call of `steps` steps ahead of time. `run` then finds it in JAX's cache."""
        return self.scan.lower(state, self.device_data, self.draw(0, 0, steps)).compile()

    def peak_bytes(self, steps: int) -> int:
        """The memory that the compiler plans for a call of `steps` steps, on one device."""
        plan = self.compile(self.initial_state(0), steps).memory_analysis()
        assert plan is not None
        arrays = plan.argument_size_in_bytes + plan.output_size_in_bytes - plan.alias_size_in_bytes
        return arrays + plan.temp_size_in_bytes

    def _scan(
        self, state: TrainState, device_data: Any, drawn: Array
    ) -> tuple[TrainState, StepMetrics]:
        flatten, restore = flattening(state.parameters)

        def body(state: TrainState, batch: Array) -> tuple[TrainState, Array]:
            state, metrics = self.step(state, device_data, batch, restore)
            return state, jnp.stack(metrics)  # One write for all, and so one kernel launch.

        state, metrics = lax.scan(body, flatten(state), drawn)
        return restore(state), StepMetrics(*metrics.T)

    def step(
        self, state: TrainState, device_data: Any, batch: Array, named: Convert = dict
    ) -> tuple[TrainState, StepMetrics]:
        """Update `state` on one batch. `named` turns flat parameters back into named ones."""
        key = fold_in(jax.random.wrap_key_data(state.key), state.batches)

        def loss_of(parameters: dict[str, Array]) -> tuple[Array, Any]:
            parameters = named(optax.tree.cast(parameters, self.dtype))
            model = self.model(state._replace(parameters=parameters))
            loss, accuracy = self.task.loss(model, device_data, batch, key)
            return loss, (accuracy, named_weights(model, nnx.BatchStat))

        (loss, (accuracy, statistics)), gradient = jax.value_and_grad(loss_of, has_aux=True)(
            state.parameters
        )
        # Optax mixes its integer counters with floats, which a caller's strict mode would refuse.
        with jax.numpy_dtype_promotion("standard"):
            updates, opt_state = self.optimiser.update(gradient, state.optimiser, state.parameters)
            parameters = optax.tree.add_scale(state.parameters, state.rate_scale, updates)
            rate = (
                schedule(self.config)(state.batches // self.config.accumulation) * state.rate_scale
            )
        state = state._replace(
            batches=state.batches + 1,
            parameters=parameters,
            statistics=statistics,
            optimiser=opt_state,
        )
        return state, StepMetrics(loss, accuracy, optax.tree.norm(gradient), jnp.asarray(rate))
