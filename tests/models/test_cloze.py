import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jaxlang.config import RecurrentClozeConfig, TransformerClozeConfig
from jaxlang.data.vocabulary import SPECIAL_TOKENS
from tests.helpers import TOKENS, assert_close, random_model, random_words

SMALL = {"embedding": 4, "width": 4, "heads": 2}
OBJECTIVES, MERGES = ("one_blank", "every_position"), ("concat", "sum", "mean", "weighted")
# Every objective with every merge and depth; the other options take turns.
RECURRENT = [
    RecurrentClozeConfig(
        **SMALL,
        objective=objective,
        merge=merge,
        depth=depth,
        residual=i % 4 == 1,
        cell=("gru", "lstm")[i % 3 == 0],
        pooling=("attention", "none")[i % 5 == 4],
        feed_forward=6 * (i % 2),
        left_head=i % 3 == 1,
        tied=i % 3 == 2,
        cutoffs=(5, 9)[: i % 3],
    )
    for i, (objective, merge, depth) in enumerate(itertools.product(OBJECTIVES, MERGES, (1, 2)))
]
FORWARD = [
    RecurrentClozeConfig(**SMALL, objective=o, direction="forward", cell="lstm", depth=2)
    for o in OBJECTIVES
]
TRANSFORMERS = [
    TransformerClozeConfig(width=8, heads=2, feed_forward=8, depth=1, pooling="attention"),
    TransformerClozeConfig(width=8, heads=2, feed_forward=8, depth=2, tied=True),
]
ROWS = np.arange(8)


@jax.jit
def predict(model, tokens, blanks):
    """From both sides, and from the left alone."""
    return [model(tokens, blanks, left_only)[..., SPECIAL_TOKENS:] for left_only in (False, True)]


def example(seed):
    rng = np.random.default_rng(seed)
    tokens = random_words(rng, len(ROWS))
    return rng, tokens, rng.integers(1, (tokens > 0).sum(1) - 1)


def other_characters(rng, tokens):
    characters = TOKENS - SPECIAL_TOKENS
    others = (tokens - SPECIAL_TOKENS + rng.integers(1, characters, tokens.shape)) % characters
    return np.where(tokens > 0, others + SPECIAL_TOKENS, 0).astype(np.int32)


@pytest.mark.parametrize("config", RECURRENT + FORWARD + TRANSFORMERS)
def test_no_model_sees_its_answer(config):
    model = random_model(config)

    @settings(max_examples=15)
    @given(st.integers(0, 2**32))
    def check(seed):
        rng, tokens, blanks = example(seed)
        offsets = np.arange(tokens.shape[1]) - blanks[:, None]

        def with_changed(where):
            return predict(model, np.where(where, other_characters(rng, tokens), tokens), blanks)

        both, left = predict(model, tokens, blanks)
        np.testing.assert_array_equal(with_changed(offsets == 0), [both, left])
        right_both, right_left = with_changed(offsets >= 0)
        np.testing.assert_array_equal(right_left, left)
        assert np.array_equal(right_both, both) == (config in FORWARD)
        assert not np.array_equal(with_changed(offsets == -1)[1], left)
        assert_close(np.exp(both).sum(1), np.ones(len(ROWS)))

    check()


@pytest.mark.parametrize("config", [RECURRENT[9], RECURRENT[14], FORWARD[1]])
def test_one_blank_gets_what_it_gets_among_all_positions(config):
    model, (_, tokens, blanks) = random_model(config), example(0)
    every = np.array(predict(model, tokens, None))[:, ROWS, blanks]
    assert_close(np.array(predict(model, tokens, blanks)), every)


@pytest.mark.parametrize("config", [RECURRENT[3], RECURRENT[11], TRANSFORMERS[0]])
def test_padding_on_either_side_of_the_batch_changes_nothing(config):
    model, (_, tokens, blanks) = random_model(config), example(0)
    expected = predict(model, tokens, blanks)
    assert_close(predict(model, np.pad(tokens, ((0, 0), (0, 4))), blanks), expected)
    if config in RECURRENT:
        assert_close(predict(model, np.pad(tokens, ((0, 0), (4, 0))), blanks + 4), expected)


@pytest.mark.parametrize("config", [RECURRENT[8], RECURRENT[9], RECURRENT[10]])
def test_the_training_loss_is_that_of_the_predictions(config):
    model, (_, tokens, _) = random_model(config), example(0)
    real = tokens >= SPECIAL_TOKENS

    def mean_loss(log_probabilities):
        chosen = np.maximum(tokens - SPECIAL_TOKENS, 0)[..., None]
        return -np.take_along_axis(np.asarray(log_probabilities), chosen, -1)[real].mean()

    both, left = map(mean_loss, predict(model, tokens, None))
    loss = jax.jit(lambda m, x: m.loss(x, None, x, jnp.ones(len(x), bool), None)[0])(model, tokens)
    assert_close(loss, both + left * config.left_head)


def test_special_tokens_are_never_candidates():
    _, tokens, blanks = example(0)
    scores = jax.jit(lambda m: m(jnp.asarray(tokens), jnp.asarray(blanks)))(
        random_model(RECURRENT[2])
    )
    assert not np.exp(scores[:, :SPECIAL_TOKENS]).any()
