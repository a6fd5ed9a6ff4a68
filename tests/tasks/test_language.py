import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlang import JaxlangError
from jaxlang.data.vocabulary import END, SPECIAL_TOKENS, START
from jaxlang.tasks.language import LanguageTask, delete_characters
from tests.helpers import random_words


def test_an_epoch_draws_each_word_once_however_it_is_chunked(word_config):
    task = LanguageTask(word_config)
    size = len(task.splits.train.words)
    drawn = task.draw(np.arange(3 * size), seed=0)
    assert sorted(drawn[size : 2 * size]) == list(range(size))
    np.testing.assert_array_equal(
        task.draw(np.arange(size - 7, 2 * size + 13), seed=0), drawn[size - 7 : 2 * size + 13]
    )


def test_sampling_weights_set_each_labels_share(word_config):
    word_config.data.balance_classes, word_config.data.sampling_weights = True, {"no": 2}
    task = LanguageTask(word_config)
    shares = np.bincount(task.device_data[1][task.draw(np.arange(20_000), seed=0)]) / 20_000
    np.testing.assert_allclose(shares, [0.25, 0.25, 0.5], atol=0.02)


def test_loss_weights_give_a_weighted_mean(word_config):
    word_config.data.loss_weights = {"no": 3}
    task = LanguageTask(word_config)
    device_data = jnp.zeros((2, 3), int), jnp.array([0, 2])
    logits = jnp.log(jnp.array([[0.5, 0.25, 0.25]] * 2))
    loss, accuracy = task.loss(lambda *_: logits, device_data, jnp.arange(2), jax.random.key(0))
    assert loss == pytest.approx((np.log(2) + 3 * np.log(4)) / 4)
    assert accuracy == 0.5


def test_a_weight_for_no_label_is_refused(word_config):
    word_config.data.loss_weights = {"nb": 3}
    with pytest.raises(JaxlangError, match="'nb', which is not a label"):
        LanguageTask(word_config)


def test_deletion_leaves_a_marked_subsequence():
    tokens = random_words(np.random.default_rng(0), 400)
    thinned = np.asarray(delete_characters(jnp.asarray(tokens), 0.2, jax.random.key(0)))
    for before, after in zip(tokens, thinned, strict=True):
        word, remaining = np.trim_zeros(after), iter(before)
        assert (word[0], word[-1]) == (START, END)
        assert len(word) >= 3
        assert all(token in remaining for token in word)
    assert (thinned >= SPECIAL_TOKENS).sum() / (tokens >= SPECIAL_TOKENS).sum() == pytest.approx(
        0.81, abs=0.03
    )
