import types
from unittest.mock import Mock

import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

from jaxlang.config import TrainConfig
from jaxlang.training.loop import steps_per_call
from jaxlang.training.optimiser import optimiser, schedule
from jaxlang.training.step import Stepper
from jaxlang.training.task import Task
from tests.helpers import assert_close

pytestmark = pytest.mark.usefixtures("mixed_types")


def rates(**options):
    config = TrainConfig(**{"steps": 100, "warmup_steps": 10} | options)
    return np.array([float(schedule(config)(step)) for step in range(config.steps + 1)])


def test_schedules():
    assert rates()[[10, 55, 100]] == pytest.approx([1e-3, 5.05e-4, 1e-5])
    assert rates(schedule="plateau")[10:] == pytest.approx(1e-3)
    assert rates(schedule="one_cycle").argmax() == 30


@pytest.mark.parametrize("kind", ["cosine", "plateau", "one_cycle"])
def test_a_run_shorter_than_its_warm_up_still_learns(kind):
    for steps in (1, 3):
        assert (rates(steps=steps, warmup_steps=500, schedule=kind)[:steps] > 0).all()


def test_rmsprop_has_no_momentum():
    def second_update(name):
        rule, weights = optimiser(TrainConfig(optimiser=name, weight_decay=0)), jnp.ones(1)
        _, state = rule.update(jnp.ones(1), rule.init(weights), weights)
        return float(rule.update(jnp.zeros(1), state, weights)[0][0])

    assert second_update("rmsprop") == 0 > second_update("adamw")


def test_accumulating_equals_one_larger_batch():
    def trained(batch_size, accumulation):
        train = TrainConfig(
            steps=6,
            warmup_steps=2,
            batch_size=batch_size,
            accumulation=accumulation,
            learning_rate=0.1,
        )
        task = Mock(
            Task,
            config=types.SimpleNamespace(train=train, seed=0),
            device_data=None,
            new_model=lambda key: nnx.Linear(1, 1, rngs=nnx.Rngs(key)),
            draw=lambda numbers, _: np.sin(numbers, dtype=np.float32)[:, None],
            loss=lambda model, _, x, key: (((model(x) - x**2) ** 2).mean(), x.mean()),
        )
        stepper = Stepper(task)
        return stepper.run(stepper.initial_state(0), stepper.draw(0, 0, 6))[0].parameters

    assert_close(trained(2, 4), trained(8, 1))


def test_calls_land_on_every_log_and_evaluation():
    assert steps_per_call(TrainConfig(log_every=150, eval_every=1000, steps_per_call=40)) == 25
