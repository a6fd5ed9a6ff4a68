"""A word config trained in PyTorch, with train.py's data, order, schedule and evaluations."""

import math
import sys

import numpy as np
import torch

from benchmarks.references import reference_model
from benchmarks.throughput.torch_worker import (
    DEVICE,
    captured,
    prepared,
    training_step,
    tune_backends,
)
from jaxlang.cli.overrides import with_overrides
from jaxlang.config import TrainConfig, load_config
from jaxlang.data.order import shuffled
from jaxlang.data.vocabulary import Vocabulary
from jaxlang.data.words.datasets import load_words


def learning_rate(config: TrainConfig, step: int) -> float:
    warmup, peak, final = config.warmup_steps, config.learning_rate, config.final_learning_rate
    if step < warmup:
        return peak * (step + 1) / (warmup + 1)
    return (
        final
        + (peak - final) * (1 + math.cos(math.pi * (step - warmup) / (config.steps - warmup))) / 2
    )


def main(name: str, options: str, *overrides: str) -> None:
    tune_backends()
    config, mix = with_overrides(load_config(name), list(overrides)), set(options.split("+"))
    train, splits = config.train, load_words(config.data)
    vocabulary = Vocabulary.from_words(splits.train.words, config.data.min_count)
    tokens, held_out = (
        vocabulary.encode_words(s.words, config.data.length)
        for s in (splits.train, splits.validation)
    )
    validation = prepared(held_out, splits.validation.labels, mix)
    model = reference_model(config, len(vocabulary), len(splits.labels)).to(DEVICE)
    step, optimiser = training_step(model, config, mix)
    # A tensor, so that a captured graph sees each new rate.
    rate = optimiser.param_groups[0]["lr"] = torch.zeros((), device=DEVICE)
    step = (
        captured(
            step, prepared(tokens[: train.batch_size], splits.train.labels[: train.batch_size], mix)
        )
        if "graph" in mix
        else step
    )

    for first in range(0, train.steps, train.eval_every):
        numbers = np.arange(train.eval_every * train.batch_size) + first * train.batch_size
        order = shuffled(numbers, len(tokens), config.seed)
        batches = [
            prepared(tokens[rows], splits.train.labels[rows], mix)
            for rows in order.reshape(-1, train.batch_size)
        ]
        for number, batch in enumerate(batches[: train.steps - first], first):
            rate.fill_(learning_rate(train, number))
            step(*batch)
        with torch.no_grad():
            guesses = torch.cat([model.eval()(part).argmax(1) for part in validation[0].split(512)])
        accuracy = (guesses == validation[1]).float().mean()
        print(f"Step {number + 1}: validation accuracy {accuracy:.4f}", flush=True)
        model.train()


if __name__ == "__main__":
    main(*sys.argv[1:])
