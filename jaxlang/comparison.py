"""Training each variant of a study from several seeds, and gathering what they measured."""

import copy
import dataclasses
import hashlib
import json
import logging
import re
from functools import cache, partial
from pathlib import Path
from typing import Any

from flax import nnx

from jaxlang.config import Config, Study, load_study, to_dict
from jaxlang.config.data import PATH_FIELDS
from jaxlang.data.lines import open_file
from jaxlang.data.vocabulary import NO_CHARACTERS
from jaxlang.errors import JaxlangError
from jaxlang.files import write_atomically
from jaxlang.models import load_model
from jaxlang.models.saved import named_weights
from jaxlang.progress import report_progress
from jaxlang.reports.comparison import summarise
from jaxlang.reports.page import write_comparison
from jaxlang.runs import PathLike, checked, evaluate, task_class, train_seed
from jaxlang.training.devices import describe_devices, memory_advice
from jaxlang.training.fine_tuning import load_parent
from jaxlang.training.folder import RunFolder
from jaxlang.training.loop import steps_per_call
from jaxlang.training.step import Stepper
from jaxlang.training.task import Task
from jaxlang.weights import checksum

logger = logging.getLogger(__name__)

_RESULT = "result.json"


def compare(
    study: Study | PathLike,
    workdir: PathLike,
    seeds: int = 3,
    data: PathLike | None = None,
    encoding: str = "utf-8",
) -> dict[str, Any]:
    """Train each variant's unfinished runs, and write one report on them all.

    Args:
        study: A `Study`, a shipped study's name, or the path of a study file.
        workdir: Gets a folder for each run, and report.html, report.md and report.json.
        seeds: The number of runs of each variant, from its config's seed up.
        data: A file to score every run on. The default is each run's held-out data.
        encoding: That of `data`.

    Returns:
        What report.json holds. A run that fails is listed there, and raises no error.
    """
    study = study if isinstance(study, Study) else load_study(study)
    configs = {name: checked(config) for name, config in study.variants.items()}
    if seeds < 1:
        raise JaxlangError(f"seeds is {seeds}; it must be 1 or more")
    if len({config.is_chinese for config in configs.values()}) != 1:
        raise JaxlangError("a comparison needs configs that are all for words or all for Chinese")
    if data is not None:
        open_file(Path(data)).close()
    _claim(Path(workdir))
    tasks, outcomes = _Tasks(), {}
    for done, (name, config) in enumerate(configs.items()):
        report_progress("Comparing", done, len(configs), name)
        try:
            outcomes[name] = _run_variant(name, tasks.of(config), Path(workdir), seeds)
            for run in outcomes[name]:
                if data is not None and "error" not in run:
                    run["evaluation"] = evaluate(Path(workdir, run["folder"]), data, encoding)
                    run["test_set"] = Path(data).name
        except Exception as error:
            outcomes[name] = [_failure(name, config.seed + i, error) for i in range(seeds)]
    report_progress("Comparing", len(configs), len(configs))
    summary = summarise(study.title, describe_devices(), configs, outcomes)
    write_comparison(Path(workdir), summary)
    logger.info("Saved %s, with report.md and report.json", Path(workdir, "report.html"))
    return summary


def _claim(workdir: Path) -> None:
    """Each comparison rewrites the folder's reports, which must not be someone else's."""
    mark = workdir / ".comparison"
    if not mark.exists() and (foreign := sorted(workdir.glob("report.*"))):
        raise JaxlangError(f"{foreign[0]} is not from a comparison; use another --workdir")
    workdir.mkdir(parents=True, exist_ok=True)
    mark.touch()


class _Tasks:
    """Neighbouring variants that read the same data load it once."""

    def __init__(self) -> None:
        self._last: Task | None = None
        self._data: object = None  # As it was asked for; the task fills in what is automatic.

    def of(self, config: Config) -> Task:
        known = load_parent(config).vocabulary if config.train.init_from else NO_CHARACTERS
        if self._last is None or self._data != (config.data, known):
            self._last, self._data = task_class(config)(config, known), (config.data, known)
        task = copy.copy(self._last)
        task.config = dataclasses.replace(config, data=task.config.data)
        return task


def _failure(name: str, seed: int, error: Exception) -> dict[str, Any]:
    kind = "" if isinstance(error, JaxlangError) else f"{type(error).__name__}: "
    message = kind + str(error).partition("\n")[0]
    logger.warning("%s, seed %d, failed: %s", name, seed, message)
    return {"seed": seed, "error": message}


def _variant_folder(name: str, task: Task, workdir: Path) -> Path:
    """Named by the settings and the data, so a change starts new runs and keeps the old."""
    settings: dict[str, Any] = to_dict(task.config) | {"seed": 0}
    settings["data"] |= dict.fromkeys(PATH_FIELDS)
    if task.config.train.init_from:
        weights = load_parent(task.config).weights
        settings["train"]["init_from"] = [checksum(weights[name]) for name in sorted(weights)]
    digest = hashlib.sha256(json.dumps([settings, task.fingerprint]).encode()).hexdigest()[:8]
    slug = re.sub(r"[^a-z0-9.]+", "-", name.lower()).strip("-.")[:40] or "variant"
    return min(workdir.glob(f"*-{digest}"), default=workdir / f"{slug}-{digest}")


def _run_variant(name: str, task: Task, workdir: Path, seeds: int) -> list[dict[str, Any]]:
    parent, first = _variant_folder(name, task, workdir), task.config.seed
    stepper, outcomes = cache(partial(Stepper, task)), []
    for seed in range(first, first + seeds):
        folder = RunFolder(parent / f"seed-{seed}")
        try:
            if (result := _saved_result(folder)) is None:
                logger.info("Training %s, seed %d", name, seed)
                result = _train_and_measure(stepper(), seed, folder)
        except Exception as error:
            outcomes.append(_failure(name, seed, error))
        else:
            relative = folder.path.relative_to(workdir).as_posix()
            outcomes.append(result | {"seed": seed, "folder": relative})
    return outcomes


def _saved_result(folder: RunFolder) -> dict[str, Any] | None:
    """None if the result or its model is lost. Resuming a finished run makes them again."""
    try:
        result = json.loads((folder.path / _RESULT).read_bytes())
    except (FileNotFoundError, ValueError):
        return None
    return result if isinstance(result, dict) and folder.model.exists() else None


def _train_and_measure(stepper: Stepper, seed: int, folder: RunFolder) -> dict[str, Any]:
    task = stepper.task
    with memory_advice(task.config):
        evaluation = train_seed(stepper, seed, folder)
        memory = stepper.peak_bytes(min(steps_per_call(stepper.config), stepper.config.steps))
    model, _ = load_model(folder.model)
    result = {
        "evaluation": evaluation,
        "records": folder.log.records(),
        "test_set": task.fingerprint,
        "parameters": sum(array.size for array in named_weights(model, nnx.Param).values()),
        "peak_bytes": memory,
        "predictions_per_second": task.prediction_rate(model),
    }
    write_atomically(folder.path / _RESULT, json.dumps(result).encode())
    return result
