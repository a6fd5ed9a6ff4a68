"""With the same weights, jaxlang and PyTorch compute and learn the same."""

import types

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import torch
from flax import nnx

from benchmarks.references import copy_weights, reference_model
from benchmarks.throughput.torch_train import learning_rate
from benchmarks.throughput.torch_worker import training_step
from jaxlang.config import (
    CNNConfig,
    RecurrentClozeConfig,
    RecurrentConfig,
    TrainConfig,
    TransformerConfig,
)
from jaxlang.data.vocabulary import BLANK, SPECIAL_TOKENS
from jaxlang.models.saved import named_weights
from jaxlang.training.step import Stepper
from tests.helpers import CLASSES, TOKENS, assert_close, config_for, random_model, random_words

MODELS = [
    CNNConfig(embedding=6, filters=3),
    CNNConfig(embedding=6, filters=3, depth=2, regulariser="none", pooling="mean"),
    RecurrentConfig(embedding=6, width=5, dropout=0),
    RecurrentConfig(embedding=6, width=5, dropout=0, cell="lstm", depth=2),
    TransformerConfig(width=8, heads=2, feed_forward=12, dropout=0),
    RecurrentClozeConfig(embedding=6, width=5, dropout=0),
]
RNG = np.random.default_rng(0)
WORDS, LABELS = random_words(RNG, 16), RNG.integers(0, CLASSES, 16)
BLANKS = RNG.integers(1, (WORDS > 0).sum(1) - 1)


def is_cloze(config):
    return isinstance(config, RecurrentClozeConfig)


def twins(model_config):
    model = random_model(model_config)
    reference = reference_model(config_for(model_config), TOKENS, CLASSES)
    copy_weights(reference, named_weights(model))
    tokens = WORDS.copy()
    if is_cloze(model_config):
        tokens[np.arange(16), BLANKS] = BLANK
    return (
        model,
        reference,
        (torch.tensor(tokens).long(), torch.tensor(LABELS), torch.tensor((WORDS > 0).sum(1))),
    )


def our_logits(model, key=None):
    if hasattr(model, "output"):
        return model(jnp.asarray(WORDS), jnp.asarray(BLANKS))[:, SPECIAL_TOKENS:]
    return model(jnp.asarray(WORDS), key)


def our_loss(model, *_):
    key, labels = jax.random.key(0), jnp.asarray(LABELS)
    if hasattr(model, "output"):
        return model.loss(
            jnp.asarray(WORDS),
            jnp.asarray(BLANKS),
            labels + SPECIAL_TOKENS,
            jnp.ones(16, bool),
            key,
        )
    return optax.softmax_cross_entropy_with_integer_labels(
        our_logits(model, key), labels
    ).mean(), 0.0


def assert_matches(reference, ours, theirs, tolerance):
    translated = reference.translate(jax.device_get(ours))
    for name, parameter in reference.named_parameters():
        assert_close(translated[name], theirs(parameter).detach().numpy(), tolerance)


@pytest.mark.parametrize("config", MODELS)
def test_logits_and_gradients(config):
    model, reference, (tokens, labels, lengths) = twins(config)
    logits = reference(tokens, lengths)
    torch.nn.functional.cross_entropy(logits, labels).backward()
    expected = logits.log_softmax(1) if is_cloze(config) else logits
    assert_close(nnx.jit(our_logits)(model, jax.random.key(0)), expected.detach().numpy())
    gradients = nnx.jit(nnx.grad(lambda model: our_loss(model)[0]))(model)
    assert_matches(reference, named_weights(gradients), lambda p: p.grad, 2e-5)


@pytest.mark.parametrize("model_config", MODELS)
def test_parameters_after_ten_steps(model_config):
    model, reference, batch = twins(model_config)
    config = config_for(model_config)
    config.train = TrainConfig(
        steps=12, warmup_steps=3, clip_norm=0.5, weight_decay=1.0, learning_rate=3e-3
    )
    task = types.SimpleNamespace(
        config=config,
        device_data=None,
        loss=our_loss,
        draw=lambda numbers, _: numbers,
        new_model=lambda _: model,
    )
    stepper = Stepper(task)
    state, _ = stepper.run(stepper.initial_state(0), stepper.draw(0, 0, 10))

    step, optimiser = training_step(reference, config, {"eager"})
    noise_only = {}
    for number in range(10):
        optimiser.param_groups[0]["lr"] = learning_rate(config.train, number)
        step(*batch)
        for name, parameter in reference.named_parameters():
            # Where a gradient is zero in theory (a bias before BatchNorm, a key's bias), Adam
            # scales its rounding error up to a whole step, differently on each side.
            tiny = (parameter.grad.abs() < 1e-6) & (("bias" in name) | (parameter.grad != 0))
            noise_only[name] = noise_only.get(name, False) | tiny.numpy()

    ours = reference.translate(jax.device_get(state.parameters))
    compared = 0
    for name, parameter in reference.named_parameters():
        difference = np.abs(ours[name] - parameter.detach().numpy())[~noise_only[name]]
        assert (difference < 2e-5).all(), name
        compared += difference.size
    assert compared > 0.9 * sum(parameter.numel() for parameter in reference.parameters())


def test_batch_statistics_follow_pytorch():
    model, reference, (tokens, _, _) = twins(MODELS[0])
    before = jax.device_get(named_weights(model, nnx.BatchStat))
    reference.norm.running_mean.copy_(torch.tensor(before["norm.mean"]))
    reference.norm.running_var.copy_(torch.tensor(before["norm.var"]))
    assert_close(nnx.jit(our_logits)(model), reference.eval()(tokens).detach().numpy())
    reference.train()(tokens)
    nnx.jit(our_logits)(model, jax.random.key(0))
    assert_close(model.norm.mean[...], reference.norm.running_mean.numpy())
    # PyTorch records the unbiased variance of a batch, and Flax the plain one.
    kept = 0.9 * before["norm.var"]
    assert_close(model.norm.var[...] - kept, (reference.norm.running_var.numpy() - kept) * 15 / 16)
