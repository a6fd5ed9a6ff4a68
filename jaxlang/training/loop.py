"""The training loop: steps, logging, evaluation, early stopping and checkpoints."""

import dataclasses
import logging
import math
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, NoReturn

import jax
import numpy as np

from jaxlang.config import Config, TrainConfig
from jaxlang.errors import JaxlangError
from jaxlang.progress import report_progress
from jaxlang.training.debugging import first_invalid_operation
from jaxlang.training.devices import local_copy
from jaxlang.training.folder import RunFolder
from jaxlang.training.history import History
from jaxlang.training.hosts import anywhere, from_leader, on_leader
from jaxlang.training.interrupts import stop_requests
from jaxlang.training.step import StepMetrics, Stepper
from jaxlang.weights import ModelFile

logger = logging.getLogger(__name__)

Calls = Generator[jax.Array, StepMetrics, None]


def steps_per_call(config: TrainConfig) -> int:
    """The longest call that lands on every log and evaluation, so that one shape is compiled."""
    period = math.gcd(config.log_every, config.eval_every)
    limit = 1 if config.debug_nans else min(config.steps_per_call, period)
    return max(steps for steps in range(1, limit + 1) if period % steps == 0)


class Trainer:
    """Takes one run through its calls, from its latest checkpoint if it has one."""

    def __init__(self, stepper: Stepper, config: Config, folder: RunFolder) -> None:
        self.stepper, self.task, self.folder = stepper, stepper.task, folder
        self.experiment, self.config = config, config.train
        self.state, self.history = stepper.initial_state(config.seed), History()
        self._lead(self._restore)
        self.state = stepper.placement.replicate(from_leader(jax.device_get(self.state)))
        self.companions = 1  # The runs that share the clock, this one included.
        self._replay_from: Any = None

    def _lead(self, action: Callable[[], None]) -> None:
        """Do work on the folder, and bring any other process up to date."""

        def act() -> dict[str, Any]:
            action()
            return dataclasses.asdict(self.history)

        self.history = History(**on_leader(act))

    def _restore(self) -> None:
        self.state, self.history = self.folder.checkpoints.restore(self.state)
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

    def calls(self, stopping: Callable[[], bool]) -> Calls:
        """Yields each call's batches. Whoever runs them sets `state`, and sends the metrics."""
        self._clock, stopped = time.perf_counter(), False
        while self.history.finished_for is None and not stopped:
            yield from self._train_to_next_record(stopping)
            stopped = stopping()
            self._lead(partial(self._record, stopped))
            if self.config.schedule == "plateau":
                scale = from_leader(np.asarray(self.state.rate_scale))
                self.state = self.state._replace(rate_scale=self.stepper.placement.replicate(scale))

    def _due(self, step: int, period: int) -> bool:
        return step % period == 0 or step == self.config.steps

    def _lengths(self, stopping: Callable[[], bool]) -> Iterator[int]:
        """The length of each call up to the next log or evaluation."""
        step, size = self.history.step, steps_per_call(self.config)
        while True:
            steps = min(size - step % size, self.config.steps - step)
            yield steps
            step += steps
            periods = self.config.log_every, self.config.eval_every
            if stopping() or any(self._due(step, period) for period in periods):
                return

    def _train_to_next_record(self, stopping: Callable[[], bool]) -> Calls:
        step, running = self.history.step, None
        for steps in self._lengths(stopping):
            if self.config.debug_nans:
                self._absorb(running)
                self._replay_from, running = jax.tree.map(np.array, self.state), None
            # The next batches are drawn and queued while the device works on the last.
            started = yield self.stepper.draw(self.experiment.seed, step, steps)
            self._absorb(running)
            step, running = step + steps, started
        self._absorb(running)

    def _lap(self) -> float:
        start, self._clock = self._clock, time.perf_counter()
        seconds = (self._clock - start) / self.companions
        self.history.seconds += seconds
        return seconds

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
            drawn = self.stepper.draw(self.experiment.seed, step - 1, 1)
            state = self.stepper.placement.replicate(self._replay_from)
            cause = first_invalid_operation(self.stepper, state, drawn)
        raise JaxlangError(
            f"the loss or its gradient is not finite at step {step}; "
            f"{good or 'no checkpoint was saved yet'}; {cause}"
        )

    def _record(self, stopped: bool) -> None:
        """Log, evaluate and save, as far as each is due."""
        history = self.history
        evaluate = self._due(history.step, self.config.eval_every)
        if evaluate or self._due(history.step, self.config.log_every):
            record = {"step": history.step} | {
                name: history.mean(name) for name in StepMetrics._fields
            }
            record |= self._evaluate() if evaluate else {}
            self._lap()
            record |= {"examples_per_second": self._rate(), "seconds": history.seconds}
            with self.folder.checkpoints.saving(history.step):
                self.folder.log(record)
            history.unlogged = {}
        if evaluate or stopped:
            self.folder.checkpoints.save(self.state, history)

    def _evaluate(self) -> dict[str, float]:
        task, config, history = self.task, self.config, self.history
        metrics = task.validate(self.stepper.model(local_copy(self.state)))
        if not all(map(math.isfinite, metrics.values())):
            self._diverged(history.step)
        gained = history.record_score(task.score(metrics))
        summary = "  ".join(f"{name} {value:.4f}" for name, value in metrics.items())
        logger.info("Step %d: validation %s%s", history.step, summary, "  (best)" if gained else "")
        if gained:
            weights = jax.device_get(self.state.parameters | self.state.statistics)
            file = ModelFile(
                self.experiment, task.vocabulary, task.labels, task.fingerprint, weights
            )
            with self.folder.checkpoints.saving(history.step):
                file.save(self.folder.model)
        elif config.schedule == "plateau" and history.stale % config.plateau_patience == 0:
            self.state = self.state._replace(rate_scale=local_copy(self.state.rate_scale) / 2)
        if 0 < config.patience <= history.stale:
            logger.info("Stopping early: no gain since step %d", history.best_step)
        if 0 < config.patience <= history.stale or history.step == config.steps:
            history.finished_for = config.steps
        return {f"validation_{name}": value for name, value in metrics.items()}


def run_trainers(trainers: list[Trainer]) -> None:
    """Train to the end. Several trainers, which share a stepper, take their calls together."""
    stepper = trainers[0].stepper
    with stop_requests() as stop:
        calls = {trainer: trainer.calls(lambda: anywhere(stop.is_set())) for trainer in trainers}
        replies: dict[Trainer, Any] = dict.fromkeys(trainers)
        while replies:
            by_length: dict[int, dict[Trainer, jax.Array]] = defaultdict(dict)
            for trainer, reply in replies.items():
                trainer.companions = len(replies)
                with suppress(StopIteration):
                    drawn = calls[trainer].send(reply)
                    by_length[len(drawn)][trainer] = drawn
            replies = {}
            for group in by_length.values():
                results = [stepper.run(t.state, drawn) for t, drawn in group.items()]
                for trainer, result in zip(group, results, strict=True):
                    trainer.state, replies[trainer] = result
        if anywhere(stop.is_set()):
            raise KeyboardInterrupt(
                f"saved step {trainers[0].history.step}; the same command resumes"
            )
