import jax
import pytest

from jaxlang.runs import task_class
from jaxlang.training.flat import flattening
from jaxlang.training.step import Stepper
from tests.helpers import assert_close


@pytest.mark.parametrize("accumulation", [1, 2])
def test_flat_weights_train_as_named_ones_do(word_config, monkeypatch, accumulation):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    word_config.train.accumulation, word_config.model.regulariser = accumulation, "dropout"
    task, results = task_class(word_config)(word_config), []
    for most, leaves in ((1 << 20, 1), (0, 6)):
        monkeypatch.setattr("jaxlang.training.flat._MOST_WEIGHTS", most)
        stepper = Stepper(task)
        state = stepper.initial_state(0)
        assert len(flattening(state.parameters)[0](state).parameters) == leaves
        results.append(stepper.run(state, stepper.draw(0, 0, 3)))
    assert_close(*results, 1e-4)
