"""With the same weights, jaxlang and PyTorch compute and learn the same."""

import copy
from unittest.mock import Mock

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import torch
from flax import nnx

from benchmarks.pytorch import tuned
from benchmarks.pytorch.mixes import torch_mixes
from benchmarks.pytorch.references import copy_weights, reference_model
from benchmarks.pytorch.steps import Batch, training_step
from benchmarks.pytorch.train import learning_rate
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
from jaxlang.training.task import Task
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
    nnx.update(model, gradients)
    assert_matches(reference, named_weights(model, nnx.Param), lambda p: p.grad, 2e-5)


@pytest.mark.parametrize("config", MODELS)
def test_each_tuned_mix_gives_the_logits_and_gradients_of_the_reference(config, monkeypatch):
    monkeypatch.setattr(tuned, "_GROUP_ROWS", dict.fromkeys(tuned._GROUP_ROWS, (5, 5)))
    monkeypatch.setattr(tuned, "_ONE_HOT_LIMIT", 8)
    _, reference, (tokens, labels, lengths) = twins(config)

    def results(model, lengths):
        predicted = model.eval()(tokens, lengths).detach()
        loss = torch.nn.functional.cross_entropy(model.train()(tokens, lengths), labels)
        return [x.numpy() for x in (predicted, *torch.autograd.grad(loss, model.parameters()))]

    expected = results(copy.deepcopy(reference), lengths)
    mixes = [torch_mixes(config_for(config), "train", on_gpu) for on_gpu in (False, True)]
    methods = {frozenset(mix.split("+")) - {"compile"} for mix in mixes[0] + mixes[1]}
    assert len(methods) > 2
    for mix in methods:
        tuned.tune(model := copy.deepcopy(reference), mix, most_tokens=int(lengths.sum()) + 3)
        # Unpacked, PyTorch's own backward direction reads the padding.
        if "loop" in mix or not is_cloze(config):
            assert_close(results(model, lengths if "pack" in mix else None), expected)


def test_the_tuned_dropout_keeps_its_rate_and_the_mean():
    thinned = tuned.Dropout(0.3)(torch.ones(100_001))
    assert float((thinned == 0).float().mean()) == pytest.approx(0.3, abs=0.01)
    assert float(thinned.mean()) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("model_config", MODELS)
def test_parameters_after_ten_steps(model_config):
    model, reference, batch = twins(model_config)
    config = config_for(model_config)
    config.train = TrainConfig(
        steps=12, warmup_steps=3, clip_norm=0.5, weight_decay=1.0, learning_rate=3e-3
    )
    task = Mock(
        Task,
        config=config,
        device_data=None,
        loss=our_loss,
        draw=lambda numbers, _: numbers,
        new_model=lambda _: model,
    )
    stepper = Stepper(task)
    state, _ = stepper.run(stepper.initial_state(0), stepper.draw(0, 0, 10))

    rate, flat = torch.zeros(()), copy.deepcopy(reference)
    step = training_step(reference, config.train, {"eager"}, rate)
    flat_step = training_step(flat, config.train, {"flat"}, rate)
    noise_only = {}
    for number in range(10):
        rate.fill_(learning_rate(config.train, number))
        step(Batch(*batch))
        flat_step(Batch(*batch))
        for name, parameter in reference.named_parameters():
            # Where a gradient is zero in theory (a bias before BatchNorm, a key's bias), Adam
            # scales its rounding error up to a whole step, differently on each side.
            tiny = (parameter.grad.abs() < 1e-6) & (("bias" in name) | (parameter.grad != 0))
            noise_only[name] = noise_only.get(name, False) | tiny.numpy()

    ours = reference.translate(jax.device_get(state.parameters))
    compared = 0
    for name, parameter in reference.named_parameters():
        for found in ours[name], flat.get_parameter(name).detach().numpy():
            difference = np.abs(found - parameter.detach().numpy())[~noise_only[name]]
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
