"""What the loop remembers on the host, saved with each checkpoint."""

import time
from dataclasses import dataclass, field

import numpy as np

from jaxlang.config import TrainConfig
from jaxlang.training.step import StepMetrics


class Stopwatch:
    """Measures consecutive intervals, from when it is made."""

    def __init__(self) -> None:
        self._start = time.perf_counter()

    def lap(self) -> float:
        """The seconds since the last lap."""
        start, self._start = self._start, time.perf_counter()
        return self._start - start


@dataclass
class History:
    """A run's progress, and the state of early stopping. The field names are saved."""

    step: int = 0
    seconds: float = 0.0
    best_step: int = 0
    best_score: float | None = None
    stale: int = 0  # Evaluations since the best one.
    finished_for: int | None = None  # The value of train.steps at which the run ended.
    # Sums over the steps that metrics.jsonl does not cover yet.
    unlogged: dict[str, float] = field(default_factory=dict)

    def add(self, metrics: dict[str, np.ndarray], seconds: float) -> None:
        """Count a call that took `seconds`. Each metric has a value for each of its steps."""
        steps = len(metrics["loss"])
        sums = {name: float(values.sum()) for name, values in metrics.items()}
        for name, amount in (sums | {"steps": steps, "seconds": seconds}).items():
            self.unlogged[name] = self.unlogged.get(name, 0) + amount
        self.step += steps
        self.seconds += seconds

    def mean(self, name: str) -> float:
        """A metric's mean over the steps since the last record."""
        return self.unlogged[name] / self.unlogged["steps"]

    def examples_per_second(self, config: TrainConfig) -> float:
        """The speed of the steps since the last record."""
        return config.batch_size * config.accumulation / self.mean("seconds")

    def take_record(self, validation: dict[str, float], config: TrainConfig) -> dict[str, float]:
        """The log's line for the steps since the last one, whose sums then start again."""
        record = {
            "step": self.step,
            **{name: self.mean(name) for name in StepMetrics._fields},
            **{f"validation_{name}": value for name, value in validation.items()},
            "examples_per_second": self.examples_per_second(config),
            "seconds": self.seconds,
        }
        self.unlogged = {}
        return record

    def add_score(self, score: float, config: TrainConfig) -> None:
        """Count an evaluation, and end the run at its last step or when patience runs out."""
        if self.best_score is None or score > self.best_score:
            self.best_score, self.best_step, self.stale = score, self.step, 0
        else:
            self.stale += 1
        if 0 < config.patience <= self.stale or self.step == config.steps:
            self.finished_for = config.steps

    def on_plateau(self, config: TrainConfig) -> bool:
        """Whether the last evaluation calls for halving the learning rate."""
        due = self.stale > 0 and self.stale % config.plateau_patience == 0
        return config.schedule == "plateau" and due
