"""The training loop: steps, logging, evaluation, early stopping and checkpoints."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from typing import Any, NoReturn

import jax
import numpy as np

from jaxlang.config import TrainConfig
from jaxlang.errors import JaxlangError
from jaxlang.models.saved import new_model
from jaxlang.progress import report_progress
from jaxlang.tasks import Task
from jaxlang.training.debugging import first_invalid_operation
from jaxlang.training.folder import RunFolder
from jaxlang.training.interrupts import stop_requests
from jaxlang.training.step import StepMetrics, Stepper
from jaxlang.weights import ModelFile

logger = logging.getLogger(__name__)


def steps_per_call(config: TrainConfig) -> int:
    """The longest call that lands on every log and evaluation, so that one shape is compiled."""
    period = math.gcd(config.log_every, config.eval_every)
    limit = 1 if config.debug_nans else min(config.steps_per_call, period)
    return max(steps for steps in range(1, limit + 1) if period % steps == 0)


class Trainer:
    """Trains a task's model in a run folder, from its latest checkpoint if it has one."""

    def __init__(self, task: Task, folder: RunFolder) -> None:
        self.task, self.folder, self.config = task, folder, task.config.train
        model = new_model(task.config, len(task.vocabulary), len(task.labels))
        self.stepper = Stepper(task, model)
        self.state, self.history = folder.checkpoints.restore(self.stepper.initial_state(model))
        self._clock = time.perf_counter()
        self._replay_from: Any = None

    def run(self) -> None:
        history = self.history
        if history.finished_for == self.config.steps:
            logger.info(
                "This run finished at step %d; raise train.steps to extend it", history.step
            )
            return
        if history.step:
            logger.info("Resuming from step %d", history.step)
        if history.finished_for is not None:
            history.finished_for, history.stale = None, 0
        self.folder.rewind_log(history.step)
        with stop_requests() as stop:
            while history.finished_for is None:
                self._train_to_next_record(stop)
                evaluated = self._record()
                if evaluated or stop.is_set():
                    self.folder.checkpoints.save(self.state, history)
                if stop.is_set():
                    raise KeyboardInterrupt(f"saved step {history.step}; the same command resumes")

    def _due(self, step: int, period: int) -> bool:
        return step % period == 0 or step == self.config.steps

    def _calls(self, stop: threading.Event) -> Iterator[int]:
        """The length of each call up to the next log or evaluation."""
        step, size = self.history.step, steps_per_call(self.config)
        while True:
            steps = min(size - step % size, self.config.steps - step)
            yield steps
            step += steps
            periods = self.config.log_every, self.config.eval_every
            if stop.is_set() or any(self._due(step, period) for period in periods):
                return

    def _train_to_next_record(self, stop: threading.Event) -> None:
        step, running = self.history.step, None
        for steps in self._calls(stop):
            if self.config.debug_nans:
                self._absorb(running)
                self._replay_from, running = jax.tree.map(np.array, self.state), None
            # The next batches are drawn and queued while the device works on the last.
            self.state, started = self.stepper.run(self.state, step, steps)
            self._absorb(running)
            step, running = step + steps, started
        self._absorb(running)

    def _lap(self) -> float:
        start, self._clock = self._clock, time.perf_counter()
        self.history.seconds += self._clock - start
        return self._clock - start

    def _absorb(self, running: StepMetrics | None) -> None:
        """Wait for a call, and add its metrics to the history."""
        if running is None:
            return
        history, per_step = self.history, self.config.accumulation
        metrics = {
            name: values.reshape(-1, per_step).mean(1, dtype=np.float64)
            for name, values in jax.device_get(running)._asdict().items()
        }
        finite = np.isfinite(metrics["loss"] + metrics["gradient_norm"])
        if not finite.all():
            self._diverged(history.step + int(finite.argmin()) + 1)
        sums = {name: float(values.sum()) for name, values in metrics.items()}
        history.add(steps=len(finite), seconds=self._lap(), **sums)
        history.step += len(finite)
        detail = (
            f"loss {history.mean('loss'):.3f}  accuracy {history.mean('accuracy'):.1%}  "
            f"{self._rate():,.0f} {self.task.unit}/s"
        )
        report_progress("Training", history.step, self.config.steps, detail)

    def _rate(self) -> float:
        return self.config.batch_size * self.config.accumulation / self.history.mean("seconds")

    def _diverged(self, step: int) -> NoReturn:
        saved = self.folder.checkpoints.steps()
        good = (
            f"the last good checkpoint is {self.folder.checkpoints.path(saved[0])}" if saved else ""
        )
        if self._replay_from is None:
            cause = "lower train.learning_rate, or set train.debug_nans to find the operation"
        else:
            cause = first_invalid_operation(
                self.stepper, jax.device_put(self._replay_from), step - 1
            )
        raise JaxlangError(
            f"the loss or its gradient is not finite at step {step}; "
            f"{good or 'no checkpoint was saved yet'}; {cause}"
        )

    def _record(self) -> bool:
        """Log and evaluate if either is due, and say whether there was an evaluation."""
        history = self.history
        evaluate = self._due(history.step, self.config.eval_every)
        if evaluate or self._due(history.step, self.config.log_every):
            record = {"step": history.step} | {
                name: history.mean(name) for name in StepMetrics._fields
            }
            record |= self._evaluate() if evaluate else {}
            self._lap()
            self.folder.log(
                record | {"examples_per_second": self._rate(), "seconds": history.seconds}
            )
            history.unlogged = {}
        return evaluate

    def _evaluate(self) -> dict[str, float]:
        task, config, history = self.task, self.config, self.history
        metrics = task.validate(self.stepper.model(self.state))
        if not all(map(math.isfinite, metrics.values())):
            self._diverged(history.step)
        gained = history.record_score(task.score(metrics))
        summary = "  ".join(f"{name} {value:.4f}" for name, value in metrics.items())
        logger.info("Step %d: validation %s%s", history.step, summary, "  (best)" if gained else "")
        if gained:
            weights = jax.device_get(self.state.parameters | self.state.statistics)
            file = ModelFile(task.config, task.vocabulary, task.labels, task.fingerprint, weights)
            file.save(self.folder.model)
        elif config.schedule == "plateau" and history.stale % config.plateau_patience == 0:
            self.state = self.state._replace(rate_scale=self.state.rate_scale / 2)
        if 0 < config.patience <= history.stale:
            logger.info("Stopping early: no gain since step %d", history.best_step)
        if 0 < config.patience <= history.stale or history.step == config.steps:
            history.finished_for = config.steps
        return {f"validation_{name}": value for name, value in metrics.items()}
