import re

import chex
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx

from jaxlang.config import CNNConfig, RecurrentConfig, TransformerConfig
from jaxlang.models.inference import classify, compile_predictor
from jaxlang.models.saved import named_weights
from tests.helpers import assert_close, random_model, random_words

CNN, RNN = {"embedding": 6, "filters": 3}, {"embedding": 6, "width": 5}
TRANSFORMER = {"width": 8, "heads": 2, "feed_forward": 12}
CONFIGS = [
    CNNConfig(**CNN),
    CNNConfig(**CNN, depth=2, pooling="attention", regulariser="dropout"),
    RecurrentConfig(**RNN),
    RecurrentConfig(**RNN, cell="lstm", direction="both", depth=2, pooling="last"),
    RecurrentConfig(**RNN, direction="backward", pooling="mean"),
    TransformerConfig(**TRANSFORMER, attention_dropout=0.2),
    TransformerConfig(
        **TRANSFORMER, depth=1, positions="sinusoidal", pooling="last", norm_first=True
    ),
]
TOKENS = random_words(np.random.default_rng(0), 6)


@jax.jit
def predict(model, tokens):
    return model(tokens)


@jax.jit
def train(model, tokens):
    """The loss with dropout on, its gradients, and the batch statistics that it leaves."""
    graph, parameters, statistics = nnx.split(model, nnx.Param, ...)

    def loss(parameters):
        model = nnx.merge(graph, parameters, statistics, copy=True)
        return jnp.sin(model(tokens, jax.random.key(1))[:6]).sum(), named_weights(
            model, nnx.BatchStat
        )

    return jax.tree.leaves(jax.value_and_grad(loss, has_aux=True)(parameters))


@pytest.mark.parametrize("config", CONFIGS)
def test_padding_changes_nothing_in_training(config):
    model = random_model(config)
    assert_close(train(model, np.pad(TOKENS, ((0, 2), (0, 5)))), train(model, TOKENS), 1e-4)


@pytest.mark.parametrize("config", CONFIGS)
def test_a_one_letter_word_gets_the_same_logits_alone_and_in_a_batch(config):
    model = random_model(config)
    together = predict(model, TOKENS)
    assert_close(predict(model, TOKENS[:1, :3]), together[:1])
    assert not np.allclose(together[0], together[1])


@pytest.mark.parametrize(
    "kind", [RecurrentConfig(**RNN, depth=2), TransformerConfig(**TRANSFORMER)]
)
def test_rematerialisation_saves_memory_and_changes_no_gradient(kind):
    def saved_values():
        model, tokens = random_model(kind), jnp.tile(TOKENS, (20, 1))
        backward = jax.eval_shape(lambda: jax.vjp(lambda model: model(tokens), model)[1])
        return sum(leaf.size for leaf in jax.tree.leaves(backward))

    expected, saved = train(random_model(kind), TOKENS), saved_values()
    kind.remat = True
    assert saved_values() < 0.6 * saved
    assert_close(train(random_model(kind), TOKENS), expected)


@pytest.mark.parametrize("config", [CONFIGS[0], CONFIGS[3], CONFIGS[5]])
def test_half_precision_stays_half_and_close(config, mixed_types):
    model = random_model(config)
    half = predict(optax.tree.cast(model, jnp.bfloat16), TOKENS)
    chex.assert_type(half, jnp.bfloat16)
    program = predict.lower(optax.tree.cast(model, jnp.bfloat16), TOKENS).as_text()
    matmuls = re.findall(r"dot_general.* -> tensor<.*x(\w+)>", program)
    assert set(matmuls) == {"bf16"}
    assert_close(half.astype(jnp.float32), predict(model, TOKENS), 0.1)


def test_without_positions_a_transformer_ignores_order():
    swapped = TOKENS[-1:, ::-1]
    blind, sighted = (
        random_model(TransformerConfig(**TRANSFORMER, positions=p)) for p in ("none", "learned")
    )
    assert_close(predict(blind, swapped), predict(blind, TOKENS[-1:]))
    assert not np.allclose(predict(sighted, swapped), predict(sighted, TOKENS[-1:]), atol=1e-3)


def test_last_pooling_lets_a_backward_reader_see_the_whole_word():
    model = random_model(RecurrentConfig(**RNN, direction="backward", pooling="last"))
    logits = predict(model, np.array([[2, 7, 8, 3], [2, 9, 8, 3]]))
    assert not np.allclose(logits[0], logits[1], atol=1e-4)


@pytest.mark.parametrize(
    "config",
    [CNNConfig(), CONFIGS[1], RecurrentConfig(), TransformerConfig(depth=1, feed_forward=64)],
)
def test_prediction_is_batch_invariant(config, users_compiler):
    rng, model = np.random.default_rng(0), random_model(config)
    words = rng.integers(4, 12, (256, 22)) * (np.arange(22) < rng.integers(3, 23, (256, 1)))
    run = compile_predictor(classify, model)
    alone = [run(np.pad(word[None], ((0, 255), (0, 0))))[0] for word in words[:64]]
    chex.assert_trees_all_equal(np.stack(alone), np.asarray(run(words))[:64])
    assert_close(run(words), predict(model, words), 1e-3)


@pytest.mark.parametrize("config", CONFIGS[:3])
def test_grouping_a_large_batch_keeps_its_logits_and_their_order(config):
    rng, model = np.random.default_rng(0), random_model(config)
    words = rng.integers(4, 12, (2_100, 9)) * (np.arange(9) < rng.integers(1, 10, (2_100, 1)))
    assert_close(compile_predictor(classify, model)(words), predict(model, words), 1e-4)
