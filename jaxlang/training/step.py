"""The compiled training step."""

from operator import itemgetter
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
        self.outline = jax.eval_shape(task.new_model, jax.random.key(0))
        self.optimiser = optimiser(self.config)
        self.dtype = compute_dtype(self.config.precision)
        self.placement = Placement(self.config.batch_size)
        self.resident = self.placement.replicate(task.resident)
        self._initial = jax.jit(self._initial_state)
        everywhere = self.placement.everywhere
        self.scan = tuned_jit(self._scan, donate_argnums=0, out_shardings=everywhere)
        self._scan_together = tuned_jit(self._vmapped, donate_argnums=0, out_shardings=everywhere)

    def _initial_state(self, key: Array) -> TrainState:
        model = self.task.new_model(key)
        parameters, statistics = (named_weights(model, k) for k in (nnx.Param, nnx.BatchStat))
        key_data, moments = jax.random.key_data(fold_in(key, 1)), self.optimiser.init(parameters)
        return TrainState(jnp.int32(0), key_data, parameters, statistics, moments, jnp.float32(1))

    def initial_state(self, seed: int) -> TrainState:
        return self.placement.replicate(self._initial(jax.random.key(seed)))

    def model(self, state: TrainState) -> Any:
        return with_weights(self.outline, state.parameters | state.statistics)

    def draw(self, seed: int, step: int, steps: int) -> Array:
        """The batches for `steps` steps from `step` on. Each process reads only its own share."""
        size, accumulation = self.config.batch_size, self.config.accumulation
        batches = np.arange(step * accumulation, (step + steps) * accumulation)
        own = np.arange(size).reshape(jax.process_count(), -1)[jax.process_index()]
        drawn = self.task.draw((batches[:, None] * size + own).ravel(), seed)
        return self.placement.shard(drawn.reshape(len(batches), len(own), *drawn.shape[1:]))

    def run(self, state: TrainState, drawn: Array) -> tuple[TrainState, StepMetrics]:
        """Start the steps, and return before they finish. `state` is consumed."""
        return self.scan(state, self.resident, drawn)

    def run_together(
        self, states: list[TrainState], drawn: list[Array]
    ) -> list[tuple[TrainState, StepMetrics]]:
        """`run` for several seeds, as one program."""
        if len(states) == 1:
            return [self.run(states[0], drawn[0])]
        return self._scan_together(states, self.resident, drawn)

    def peak_bytes(self, steps: int) -> int:
        """The memory that the compiler plans for a call, on one device."""
        inputs = self.initial_state(0), self.resident, self.draw(0, 0, steps)
        plan = self.scan.lower(*inputs).compile().memory_analysis()
        assert plan is not None
        arrays = plan.argument_size_in_bytes + plan.output_size_in_bytes - plan.alias_size_in_bytes
        return arrays + plan.temp_size_in_bytes

    def _vmapped(self, states: list[TrainState], resident: Any, drawn: list[Array]) -> list[Any]:
        stacked = jax.tree.map(lambda *leaves: jnp.stack(leaves), *states)
        results = jax.vmap(self._scan, (0, None, 0))(stacked, resident, jnp.stack(drawn))
        return [jax.tree.map(itemgetter(i), results) for i in range(len(states))]

    def _scan(
        self, state: TrainState, resident: Any, drawn: Array
    ) -> tuple[TrainState, StepMetrics]:
        flatten, restore = flattening(state.parameters)
        state, metrics = lax.scan(
            lambda state, batch: self.step(state, resident, batch, restore), flatten(state), drawn
        )
        return restore(state), metrics

    def step(
        self, state: TrainState, resident: Any, batch: Array, named: Convert = dict
    ) -> tuple[TrainState, StepMetrics]:
        key = fold_in(jax.random.wrap_key_data(state.key), state.batches)

        def loss_of(parameters: dict[str, Array]) -> tuple[Array, Any]:
            parameters = named(optax.tree.cast(parameters, self.dtype))
            model = self.model(state._replace(parameters=parameters))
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
