"""Training and evaluating a run from end to end."""

import copy
import logging
import os
from pathlib import Path
from typing import Any

import jax

from jaxlang.config import Config, load_config
from jaxlang.errors import JaxlangError
from jaxlang.models import load_model
from jaxlang.reports.page import write_report
from jaxlang.tasks import task_class
from jaxlang.training.folder import RunFolder
from jaxlang.training.loop import Trainer

logger = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


def train(config: Config | PathLike, workdir: PathLike) -> dict[str, Any]:
    """Train in `workdir`, or resume there, and return the best model's held-out evaluation."""
    config = copy.deepcopy(config) if isinstance(config, Config) else load_config(config)
    config.check()
    task = task_class(config)(config)
    # Absolute, so that the run can be evaluated from any directory.
    for field in ("path", "validation_path"):
        if path := getattr(config.data, field, ""):
            setattr(config.data, field, str(Path(path).expanduser().absolute()))
    folder = RunFolder(Path(workdir))
    with folder.claimed(config, task.fingerprint):
        try:
            Trainer(task, folder).run()
        except jax.errors.JaxRuntimeError as error:
            if "RESOURCE_EXHAUSTED" not in str(error) and "Out of memory" not in str(error):
                raise
            raise JaxlangError(
                f"the device ran out of memory; lower train.batch_size ({config.train.batch_size}) "
                "and raise train.accumulation to match, or set model.remat"
            ) from error
        model, file = load_model(folder.model)
        if (finished := task.finish(model, file)) is not file:
            finished.save(folder.model)
        evaluation = task.evaluate_held_out(model)
        write_report(folder.report, config, folder.records(), evaluation)
    logger.info("Saved %s and %s", folder.model, folder.report)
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
