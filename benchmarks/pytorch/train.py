"""A word config trained in PyTorch, with train.py's data, order, schedule and evaluations.

python -m benchmarks.pytorch.train CONFIG MIX [--config.train.steps=N]
"""

import math
import sys

import numpy as np
import torch

from benchmarks.pytorch.references import reference_model
from benchmarks.pytorch.steps import DEVICE, captured, prepared, training_step, tune_backends
from benchmarks.pytorch.tuned import tune
from jaxlang.cli.overrides import with_overrides
from jaxlang.config import TrainConfig, load_config
from jaxlang.data.order import shuffled
from jaxlang.data.vocabulary import Vocabulary
from jaxlang.data.words.datasets import load_words


def learning_rate(config: TrainConfig, step: int) -> float:
    warmup, peak, final = config.warmup_steps, config.learning_rate, config.final_learning_rate
    if step < warmup:
        return peak * (step + 1) / (warmup + 1)
    progress = (step - warmup) / (config.steps - warmup)
    return final + (peak - final) * (1 + math.cos(math.pi * progress)) / 2


def main(name: str, options: str, *overrides: str) -> None:
    tune_backends()
    config, mix = with_overrides(load_config(name), list(overrides)), set(options.split("+"))
    train, splits = config.train, load_words(config.data)
    vocabulary = Vocabulary.from_words(splits.train.words, config.data.min_count)
    tokens, held_out = (
        vocabulary.encode_words(s.words, config.data.length)
        for s in (splits.train, splits.validation)
    )
    labels, validation = splits.train.labels, prepared(held_out, splits.validation.labels, set())
    model = reference_model(config, len(vocabulary), len(splits.labels)).to(DEVICE)
    tune(model, mix)
    rate = torch.zeros((), device=DEVICE)
    step = training_step(model, train, mix, rate)
    if "graph" in mix:
        step = captured(step, prepared(tokens[: train.batch_size], labels[: train.batch_size], mix))

    for first in range(0, train.steps, train.eval_every):
        numbers = np.arange(train.eval_every * train.batch_size) + first * train.batch_size
        order = shuffled(numbers, len(tokens), config.seed).reshape(-1, train.batch_size)
        for number, rows in enumerate(order[: train.steps - first], first):
            rate.fill_(learning_rate(train, number))
            step(prepared(tokens[rows], labels[rows], mix))
        with torch.no_grad():
            logits = torch.cat([model.eval()(part) for part in validation.tokens.split(512)])
        accuracy = (logits.argmax(1) == validation.targets).float().mean()
        print(f"Step {number + 1}: validation accuracy {accuracy:.4f}", flush=True)
        for module in model.train().modules():
            module.computed = {}


if __name__ == "__main__":
    main(*sys.argv[1:])
