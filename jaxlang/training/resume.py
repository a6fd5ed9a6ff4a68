"""Where a run starts, and keeping its model file in step with its checkpoints.

The loop saves a checkpoint and then the model. So a model without a checkpoint is never a crashed
start that may be overwritten, and a missing or outdated model can be made again from a checkpoint.
"""

import dataclasses
import logging
from typing import Any

import jax

from jaxlang.config import Config
from jaxlang.errors import JaxlangError
from jaxlang.training.checkpoints import saving
from jaxlang.training.fine_tuning import inherit, load_parent
from jaxlang.training.folder import RunFolder
from jaxlang.training.history import History
from jaxlang.training.hosts import from_leader, on_leader
from jaxlang.training.step import Stepper, TrainState
from jaxlang.training.task import Task
from jaxlang.weights import ModelFile

logger = logging.getLogger(__name__)


def resume(stepper: Stepper, config: Config, folder: RunFolder) -> tuple[TrainState, History]:
    """The state and history to go on from, the same in every process.

    Args:
        stepper: Gives a new run's state, and places a restored one on the devices.
        config: The run's settings, which must agree with those that the folder holds.
        folder: The run's folder, which the caller has locked.

    Returns:
        The newest readable checkpoint, or a new run's state. Where nothing is left to train, the
        history's `finished_for` is set.
    """
    state = jax.device_get(stepper.initial_state(config.seed))

    def restore() -> dict[str, Any]:
        nonlocal state
        state, history = _restore(state, stepper.task, config, folder)
        return dataclasses.asdict(history)

    history = History(**on_leader(restore))
    return stepper.placement.replicate(from_leader(state)), history


def save_best(state: TrainState, step: int, task: Task, config: Config, folder: RunFolder) -> None:
    """Write the weights of `state`, which is at `step`, as the run's model file."""
    weights = jax.device_get(state.parameters | state.statistics)
    file = ModelFile(config, task.vocabulary, task.labels, task.fingerprint, weights, step)
    with saving(folder.path, step):
        file.save(folder.model)


def _restore(
    fresh: TrainState, task: Task, config: Config, folder: RunFolder
) -> tuple[TrainState, History]:
    steps, checkpoints = config.train.steps, folder.checkpoints
    model = folder.read_model()
    planned = folder.check_settings(config, task.fingerprint, model)
    readable = filter(None, (checkpoints.restore(step, fresh) for step in checkpoints.steps()))
    if latest := next(readable, None):
        state, history = latest
        outdated = model is None or (model.step is not None and model.step < history.best_step)
        if history.best_step and outdated:
            _restore_model(state, history, task, config, folder)
    elif model is not None:
        if steps > planned or not folder.report.exists():
            raise JaxlangError(
                f"{folder.path} has a model, but no readable checkpoint to go on from; to train "
                f"it further, use another --workdir with --config.train.init_from={folder.path}"
            )
        logger.info("This run has its model and no readable checkpoint, so nothing is trained")
        folder.write_settings(config, task)
        return fresh, History(finished_for=steps)
    elif checkpoints.steps():
        raise JaxlangError(
            f"{checkpoints.folder}: every checkpoint is damaged; use a new --workdir"
        )
    else:
        state, history = _start(fresh, task, config), History()

    folder.write_settings(config, task)
    if history.finished_for == steps:
        logger.info("This run finished at step %d; raise train.steps to extend it", history.step)
    elif history.step:
        logger.info("Resuming from step %d", history.step)
    if history.finished_for not in (None, steps):
        history.finished_for, history.stale = None, 0
    folder.log.rewind(history.step)
    return state, history


def _start(fresh: TrainState, task: Task, config: Config) -> TrainState:
    if not config.train.init_from:
        return fresh
    logger.info("Starting from the weights of %s", config.train.init_from)
    parent = load_parent(config)
    return fresh._replace(
        parameters=inherit(fresh.parameters, task, parent),
        statistics=inherit(fresh.statistics, task, parent),
    )


def _restore_model(
    latest: TrainState, history: History, task: Task, config: Config, folder: RunFolder
) -> None:
    state, step, checkpoints = latest, history.best_step, folder.checkpoints
    if step != history.step:
        if step in checkpoints.steps() and (best := checkpoints.restore(step, latest)):
            state = best[0]
        elif folder.model.exists():
            return
        else:
            logger.warning("The best weights, from step %d, are gone; taking the latest", step)
            step = history.step
    save_best(state, step, task, config, folder)
    logger.info("Restored %s from the checkpoint at step %d", folder.model, step)
