"""The benchmark's rows, their batches, and the jobs that time them."""

import dataclasses
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.pytorch.mixes import KEEP_MEMORY
from benchmarks.waves import Job
from jaxlang.cache import cache_folder
from jaxlang.cli.overrides import with_overrides
from jaxlang.config import Config, CorpusData, load_config
from jaxlang.data.vocabulary import BLANK, SPECIAL_TOKENS
from jaxlang.runs import task_class
from jaxlang.training.task import Task

# Two batch sizes for training, and the large one for prediction on a GPU.
BATCH_SIZES = {
    "cnn": (64, 4096, 65_536),
    "gru": (64, 4096, 65_536),
    "transformer": (64, 1024, 16_384),
    "bigru": (128, 1024, 8_192),
}
BATCHES = 16


class Row(NamedTuple):
    model: str
    phase: str
    config: Config
    batches: Path  # Both sides read the same ones.

    @property
    def name(self) -> str:
        return f"{self.model} {self.phase} {self.config.train.batch_size}"

    def jaxlang_job(self, seconds: float, kernels: bool = False) -> Job:
        name = f"{self.name}/jaxlang/{'kernels' if kernels else 'default'}"
        arguments = self.config, self.phase, self.batches, seconds, kernels
        return Job(name, f"{__package__}.jax_worker:prepare", arguments)

    def torch_job(self, seconds: float, mix: str) -> Job:
        arguments = self.config, self.phase, self.batches, seconds, set(mix.split("+"))
        environment = {} if mix == "eager" else KEEP_MEMORY
        name = f"{self.name}/torch/{mix}"
        return Job(name, f"{__package__}.torch_worker:prepare", arguments, environment)


def default_batch_sizes(model: str, phase: str, on_gpu: bool) -> tuple[int, ...]:
    small, large, largest = BATCH_SIZES[model]
    return (small, large) if phase == "train" else (1, largest if on_gpu else large)


def stand_in_corpus(lines: int = 80_000) -> Path:
    """Chinese words drawn by their real frequencies: a real vocabulary with no download."""
    path = cache_folder("benchmarks") / f"chinese-words-{lines}.txt"
    if not path.exists():
        from jaxlang.data.words.wordlists import read_list

        words, frequencies = map(np.array, zip(*read_list("zh", "large").items(), strict=True))
        drawn = np.random.default_rng(0).choice(
            words, (lines, 64), p=frequencies / frequencies.sum()
        )
        path.write_text("\n".join(map("".join, drawn.tolist())), encoding="utf-8")
    return path


def config_of(model: str, corpus: str | Path | None, overrides: list[str]) -> Config:
    config = load_config(model)
    if isinstance(config.data, CorpusData):
        config.data.path = str(Path(corpus or stand_in_corpus()).absolute())
    config = with_overrides(config, overrides)
    config.check()
    return config


def _save_batches(task: Task, size: int, path: Path) -> None:
    """The first batches of a run, as model inputs and classes."""
    drawn = task.draw(np.arange(BATCHES * size), seed=0)
    if task.device_data is not None:
        tokens, targets = (array[drawn] for array in task.device_data)
    else:
        lots = np.random.default_rng(0).random(drawn.shape) * (drawn >= SPECIAL_TOKENS)
        blanks = np.arange(len(drawn)), lots.argmax(1)
        tokens, targets = drawn, np.maximum(drawn[blanks] - SPECIAL_TOKENS, 0)
        tokens[blanks] = BLANK
    np.savez(
        path,
        tokens=tokens.reshape(BATCHES, size, -1),
        targets=targets.reshape(BATCHES, size),
        sizes=(len(task.vocabulary), len(task.labels)),
    )


def make_rows(
    model: str, config: Config, shapes: list[tuple[str, int]], folder: Path, on_gpu: bool
) -> list[Row]:
    """A row for each phase and batch size, with its batches saved in `folder`."""
    task, rows = task_class(config)(config), []
    for phase, size in shapes:
        train = dataclasses.replace(config.train, batch_size=size)
        if not on_gpu:  # Shorter calls for larger batches, so that a row takes a minute or two.
            steps = train.steps_per_call * config.train.batch_size // size
            train.steps_per_call = min(train.steps_per_call, max(10, steps))
        _save_batches(task, size, path := folder / f"{model}-{size}.npz")
        rows.append(Row(model, phase, dataclasses.replace(task.config, train=train), path))
    return rows
