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

from jaxlang.config import (
    CharacterData,
    Config,
    CorpusData,
    DetectorData,
    from_dict,
    load_config,
    to_dict,
)
from jaxlang.config.data import PATH_FIELDS
from jaxlang.config.experiment import with_run_rules
from jaxlang.data.vocabulary import NO_CHARACTERS, Vocabulary
from jaxlang.errors import JaxlangError
from jaxlang.models import load_model
from jaxlang.pretrained import SHIPPED, model_path
from jaxlang.reports.page import write_report
from jaxlang.training.devices import memory_advice
from jaxlang.training.fine_tuning import load_parent
from jaxlang.training.folder import RunFolder
from jaxlang.training.hosts import anywhere, is_leader, on_leader
from jaxlang.training.loop import train_loop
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
    """A valid copy of `config` with absolute paths, so that its run opens from any directory."""
    config = copy.deepcopy(config) if isinstance(config, Config) else load_config(config)
    config.check()
    for field in PATH_FIELDS:
        if path := getattr(config.data, field, ""):
            setattr(config.data, field, str(Path(path).expanduser().absolute()))
    if (parent := config.train.init_from) and parent not in SHIPPED:
        config.train.init_from = str(Path(parent).expanduser().absolute())
    return config


def train(config: Config | PathLike, workdir: PathLike) -> dict[str, Any]:
    """Train a model, or resume its run.

    Args:
        config: The settings, a shipped config's name, or the path of a config file.
        workdir: The run's folder, which gets the model, checkpoints, metrics and a report.

    Returns:
        The best model's evaluation on held-out data, as JSON values.
    """
    config, folder = checked(config), RunFolder(Path(workdir))
    settings, known = on_leader(partial(_starting_point, config, folder))
    config = from_dict(settings)
    with memory_advice(config):
        task = task_class(config)(config, Vocabulary(known))
        evaluation = train_seed(Stepper(task), config.seed, folder)
    if is_leader():
        logger.info("Saved %s and %s", folder.model, folder.report)
    return evaluation


def _starting_point(config: Config, folder: RunFolder) -> tuple[dict[str, Any], str]:
    """As JSON values: the config with a resumed run's rules, and the characters to start from."""
    if saved := folder.read_settings():
        config = with_run_rules(config, saved.config)
    if not (parent := config.train.init_from):
        return to_dict(config), ""
    if model_path(parent).resolve() in (folder.path.resolve(), folder.model.resolve()):
        raise JaxlangError(f"{folder.path} is the run to fine-tune; use another --workdir")
    return to_dict(config), saved.characters if saved else load_parent(config).vocabulary.characters


def train_seed(stepper: Stepper, seed: int, folder: RunFolder) -> dict[str, Any]:
    """`train` with a given stepper, so that runs from several `seed`s share its compilation."""
    task = stepper.task
    config = dataclasses.replace(task.config, seed=seed)
    if anywhere(task.fingerprint != on_leader(lambda: task.fingerprint)):
        raise JaxlangError("the processes have different data; give each host the same files")
    with ExitStack() as lock:
        on_leader(partial(lock.enter_context, folder.locked()))
        train_loop(stepper, config, folder)
        return on_leader(partial(_finish, task, config, folder))


def _finish(task: Task, config: Config, folder: RunFolder) -> dict[str, Any]:
    model, file = load_model(folder.model)
    if (finished := task.finish(model, file)) is not file:
        finished.save(folder.model)
    evaluation = task.evaluate_held_out(model)
    write_report(folder.report, config, folder.log.records(), evaluation)
    return evaluation


def evaluate(
    workdir: PathLike, data: PathLike | None = None, encoding: str = "utf-8"
) -> dict[str, Any]:
    """Evaluate a run's best model.

    Args:
        workdir: A run's folder, or a model file.
        data: A file of labelled texts or of Chinese text. The default is the run's held-out data.
        encoding: That of `data`.

    Returns:
        What `jaxlang eval --json` prints.
    """
    model, file = load_model(Path(workdir) if Path(workdir).exists() else workdir)
    task = task_class(file.config)
    if data is not None:
        return task.evaluate_file(model, file, Path(data), encoding)
    if not file.data_fingerprint:
        raise JaxlangError(f"{workdir} has no held-out data; name a test file with --data")
    own = task(file.config, file.vocabulary if file.config.train.init_from else NO_CHARACTERS)
    if own.fingerprint != file.data_fingerprint:
        raise JaxlangError(
            f"{file.config.data.path or 'the default data'} has changed since training, so its "
            "held-out part may have been trained on; name a test file with --data"
        )
    return own.evaluate_held_out(model)
