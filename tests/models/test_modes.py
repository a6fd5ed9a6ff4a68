import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx
from jaxtyping import TypeCheckError

from jaxlang.config import CNNConfig, RecurrentClozeConfig, RecurrentConfig
from jaxlang.models.saved import named_weights
from jaxlang.ops.pooling import masked_max
from tests.helpers import assert_close, random_model, random_words

TOKENS = jnp.asarray(random_words(np.random.default_rng(0), 6))
GRU = RecurrentConfig(embedding=6, width=5)
call = nnx.jit(lambda model, *inputs: model(TOKENS, *inputs))


@pytest.mark.parametrize(
    ("config", "inputs"),
    [(GRU, ()), (RecurrentClozeConfig(embedding=6, width=5), (jnp.ones(6, int),))],
)
def test_train_turns_dropout_on_and_eval_turns_it_off(config, inputs):
    model = random_model(config)
    expected, weights = call(model, *inputs), named_weights(model)
    model.train()
    first, second = call(model, *inputs), call(model, *inputs)
    assert not np.allclose(first, expected)
    assert not np.allclose(first, second)
    assert named_weights(model).keys() == weights.keys()
    model.eval()
    assert_close(call(model, *inputs), expected)


def test_only_training_mode_records_batch_statistics():
    model = random_model(CNNConfig(embedding=6, filters=3))
    before = named_weights(model, nnx.BatchStat)
    model.eval()
    call(model, jax.random.key(0))
    chex.assert_trees_all_equal(named_weights(model, nnx.BatchStat), before)
    model.train()
    call(model)
    assert not np.allclose(model.norm.mean[...], before["norm.mean"])


def test_a_parent_module_and_a_view_set_the_mode():
    parent = nnx.List([model := random_model(GRU)])
    expected = call(model)
    parent.train()
    assert not np.allclose(call(model), expected)
    assert_close(call(nnx.view(model, deterministic=True)), expected)


def test_the_tests_check_annotated_shapes():
    with pytest.raises(TypeCheckError):
        masked_max(jnp.ones((2, 3, 4)), jnp.ones((1, 3), bool))
