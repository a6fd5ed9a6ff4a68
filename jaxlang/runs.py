"""Training and evaluating a run from end to end."""

import copy
import dataclasses
import logging
import os
import pkgutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from jaxlang.config import CharacterData, Config, CorpusData, DetectorData, load_config
from jaxlang.config.data import PATH_FIELDS
from jaxlang.errors import JaxlangError
from jaxlang.models import load_model
from jaxlang.reports.page import write_report
from jaxlang.training.devices import memory_advice
from jaxlang.training.folder import RunFolder
from jaxlang.training.hosts import anywhere, is_leader, on_leader
from jaxlang.training.loop import Trainer, run_trainers
from jaxlang.training.step import Stepper
from jaxlang.training.task import Task

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


def task_class(config: Config) -> type[Task]:
    """The task that trains `config`, imported only now: each has heavy dependencies of its own."""
    match config.data:
        case CharacterData():
            name = "jaxlang.chinese.build.task:CharacterTask"
        case CorpusData():
            name = "jaxlang.tasks.cloze:ClozeTask"
        case DetectorData():
            name = "jaxlang.detector.build.task:DetectorTask"
        case _:
            name = "jaxlang.tasks.language:LanguageTask"
    task: type[Task] = pkgutil.resolve_name(name)
    return task


def checked(config: Config | PathLike) -> Config:
    """A copy, with absolute paths so that its run can be evaluated from any directory."""
    config = copy.deepcopy(config) if isinstance(config, Config) else load_config(config)
    config.check()
    for field in PATH_FIELDS:
        if path := getattr(config.data, field, ""):
            setattr(config.data, field, str(Path(path).expanduser().absolute()))
    return config


def train(config: Config | PathLike, workdir: PathLike) -> dict[str, Any]:
    """Train in `workdir`, or resume there, and return the best model's held-out evaluation."""
    config, folder = checked(config), RunFolder(Path(workdir))
    with memory_advice(config):
        (evaluation,) = train_seeds(Stepper(task_class(config)(config)), {config.seed: folder})
    if is_leader():
        logger.info("Saved %s and %s", folder.model, folder.report)
    return evaluation


def train_seeds(stepper: Stepper, folders: dict[int, RunFolder]) -> list[dict[str, Any]]:
    """Train the stepper's config from each seed at once, and evaluate each run."""
    task = stepper.task
    if anywhere(task.fingerprint != on_leader(lambda: task.fingerprint)):
        raise JaxlangError("the processes have different data; give each host the same files")
    with ExitStack() as claims:
        trainers = []
        for seed, folder in folders.items():
            config = dataclasses.replace(task.config, seed=seed)
            on_leader(partial(claims.enter_context, folder.claimed(config, task.fingerprint)))
            trainers.append(Trainer(stepper, config, folder))
        run_trainers(trainers)
        return [on_leader(partial(_finish, trainer)) for trainer in trainers]


def _finish(trainer: Trainer) -> dict[str, Any]:
    task, folder = trainer.task, trainer.folder
    model, file = load_model(folder.model)
    if (finished := task.finish(model, file)) is not file:
        finished.save(folder.model)
    evaluation = task.evaluate_held_out(model)
    write_report(folder.report, trainer.experiment, folder.records(), evaluation)
    return evaluation


def evaluate(
    workdir: PathLike, data: PathLike | None = None, encoding: str = "utf-8"
) -> dict[str, Any]:
    """Evaluate a run's best model on the file `data`, or else on the run's held-out data."""
    model, file = load_model(workdir)
    task = task_class(file.config)
    if data is not None:
        return task.evaluate_file(model, file, Path(data), encoding)
    own = task(file.config)
    if own.fingerprint != file.data_fingerprint:
        raise JaxlangError(
            f"{file.config.data.path or 'the default data'} has changed since training, so its "
            "held-out part may have been trained on; name a test file with --data"
        )
    return own.evaluate_held_out(model)
