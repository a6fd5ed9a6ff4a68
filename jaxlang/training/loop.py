"""The training loop: steps, logging, evaluation, early stopping and checkpoints."""

import logging
import math
from collections import deque
from functools import partial
from itertools import chain, pairwise
from typing import NoReturn

import jax
import numpy as np

from jaxlang.config import Config, TrainConfig
from jaxlang.errors import JaxlangError
from jaxlang.progress import report_progress
from jaxlang.training.debugging import first_invalid_operation
from jaxlang.training.devices import local_copy
from jaxlang.training.folder import RunFolder
from jaxlang.training.history import History, Stopwatch
from jaxlang.training.hosts import anywhere, on_leader
from jaxlang.training.interrupts import stop_requests
from jaxlang.training.resume import resume, save_best
from jaxlang.training.step import StepMetrics, Stepper, TrainState

logger = logging.getLogger(__name__)


def train_loop(stepper: Stepper, config: Config, folder: RunFolder) -> None:
    """Train to the last step or to early stopping, from the folder's checkpoint if it has one.

    Args:
        stepper: The compiled step, which runs with different seeds can share.
        config: The run's settings and seed.
        folder: Gets the log, the checkpoints and the best model. The caller has locked it.

    Raises:
        KeyboardInterrupt: On Ctrl-C or SIGTERM, once a checkpoint is saved.
    """
    train, task = config.train, stepper.task
    state, history = resume(stepper, config, folder)
    if history.finished_for is not None:
        return
    size = steps_per_call(train)
    ends = range((history.step // size + 1) * size, train.steps, size)

    with stop_requests() as stop:
        # Only the first and the last call can be short. The clock starts once all are compiled.
        first, last = [history.step, *ends[:2]], [history.step, *ends[-1:], train.steps][-2:]
        for steps in sorted({end - start for start, end in [*pairwise(first), last]}):
            stepper.compile(state, steps)
        stopwatch, running = Stopwatch(), deque[StepMetrics]()

        for start, step in pairwise(chain([history.step], ends, [train.steps])):
            before = jax.tree.map(np.array, state) if train.debug_nans else None
            state, metrics = stepper.run(state, stepper.draw(config.seed, start, step - start))
            running.append(metrics)

            stopping = anywhere(stop.is_set())
            evaluating = step % train.eval_every == 0 or step == train.steps
            recording = evaluating or step % train.log_every == 0

            # The newest call stays in flight, so the next is drawn while the device works.
            while len(running) > (0 if recording or stopping or train.debug_nans else 1):
                per_step = _per_step(running.popleft(), train)
                finite = np.isfinite(per_step["loss"] + per_step["gradient_norm"])
                if not finite.all():
                    _diverged(history.step + finite.argmin() + 1, stepper, config, folder, before)
                history.add(per_step, stopwatch.lap())
                report_progress("Training", history.step, train.steps, _status(history, stepper))

            validation = {}
            if evaluating:
                validation = on_leader(partial(_validate, stepper, state))
                if not all(map(math.isfinite, validation.values())):
                    _diverged(step, stepper, config, folder, before)
                history.add_score(task.score(validation), train)
                _announce(validation, history, train)
                if history.on_plateau(train):
                    state = state._replace(rate_scale=state.rate_scale / 2)
                history.seconds += stopwatch.lap()

            if recording:
                on_leader(partial(folder.log.append, history.take_record(validation, train)))
            if evaluating or stopping:
                on_leader(partial(folder.checkpoints.save, state, history))
                if history.best_step == step:
                    on_leader(partial(save_best, state, step, task, config, folder))
            if recording:
                history.seconds += stopwatch.lap()
            if stopping or history.finished_for is not None:
                break

        if anywhere(stop.is_set()):
            raise KeyboardInterrupt(f"saved step {history.step}; the same command resumes")


def steps_per_call(config: TrainConfig) -> int:
    """The longest call that lands on every log and evaluation, so that one shape is compiled."""
    period = math.gcd(config.log_every, config.eval_every)
    limit = 1 if config.debug_nans else min(config.steps_per_call, period)
    return max(steps for steps in range(1, limit + 1) if period % steps == 0)


def _per_step(metrics: StepMetrics, config: TrainConfig) -> dict[str, np.ndarray]:
    """Wait for a call, and average its metrics over the batches of each step."""
    return {
        name: values.reshape(-1, config.accumulation).mean(1, dtype=np.float64)
        for name, values in jax.device_get(metrics)._asdict().items()
    }


def _validate(stepper: Stepper, state: TrainState) -> dict[str, float]:
    return stepper.task.validate(stepper.model(local_copy(state)))


def _status(history: History, stepper: Stepper) -> str:
    return (
        f"loss {history.mean('loss'):.3f}  accuracy {history.mean('accuracy'):.1%}  "
        f"{history.examples_per_second(stepper.config):,.0f} {stepper.task.unit}/s"
    )


def _announce(validation: dict[str, float], history: History, config: TrainConfig) -> None:
    summary = "  ".join(f"{name} {value:.4f}" for name, value in validation.items())
    best = "  (best)" if history.best_step == history.step else ""
    logger.info("Step %d: validation %s%s", history.step, summary, best)
    if history.finished_for is not None and history.step < config.steps:
        logger.info("Stopping early: no gain since step %d", history.best_step)


def _diverged(
    step: int | np.integer,
    stepper: Stepper,
    config: Config,
    folder: RunFolder,
    before: TrainState | None,
) -> NoReturn:
    def last_good() -> str:
        if saved := folder.checkpoints.steps():
            return f"the last good checkpoint is {folder.checkpoints.path(saved[0])}"
        return "no checkpoint was saved yet"

    good = on_leader(last_good)
    if before is None:
        cause = "lower train.learning_rate, or set train.debug_nans to find the operation"
    else:
        drawn = stepper.draw(config.seed, int(step) - 1, 1)
        cause = first_invalid_operation(stepper, stepper.placement.replicate(before), drawn)
    raise JaxlangError(f"the loss or its gradient is not finite at step {step}; {good}; {cause}")
