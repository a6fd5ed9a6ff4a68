"""A run's folder: its files, who may write to it, and which experiment it holds."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from jaxlang.config import Config, from_dict, to_dict
from jaxlang.config.data import PATH_FIELDS
from jaxlang.errors import JaxlangError
from jaxlang.files import write_atomically
from jaxlang.training.checkpoints import Checkpoints
from jaxlang.training.log import MetricsLog
from jaxlang.training.task import Task
from jaxlang.weights import MODEL_FILE, ModelFile

_ADVICE = "use another --workdir, or delete this one"

# These change how a run is carried out, or for how long, and not what it learns from.
_FREE_TO_CHANGE = {
    "train.steps",
    "train.steps_per_call",
    "train.debug_nans",
    "model.remat",
    *(f"data.{field}" for field in PATH_FIELDS),
}


def _flatten(config: Config) -> dict[str, Any]:
    settings = to_dict(config)
    sections = {name: fields for name, fields in settings.items() if isinstance(fields, dict)}
    nested = {
        f"{s}.{name}": value for s, fields in sections.items() for name, value in fields.items()
    }
    return nested | {name: value for name, value in settings.items() if name not in sections}


class Settings(NamedTuple):
    """What a run must keep in order to resume."""

    config: Config
    data_fingerprint: str
    characters: str  # The vocabulary of a fine-tuned run, which its data does not determine.


class RunFolder:
    """The files of the run at `path`. Making one touches nothing on disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / MODEL_FILE
        self.report = path / "report.html"
        self.settings = path / "jaxlang.json"
        self.checkpoints = Checkpoints(path / "checkpoints")
        self.log = MetricsLog(path / "metrics.jsonl")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder, unless another process has it or a run would replace foreign files."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise JaxlangError(f"{self.path}: another process is training here") from None
        with lock, closing(self.log):
            ours = self.model, self.report, self.log.path, self.checkpoints.folder
            if not self.settings.exists() and (foreign := [p for p in ours if p.exists()]):
                raise JaxlangError(f"{foreign[0]} is not from a jaxlang run; use another --workdir")
            yield

    def read_model(self) -> ModelFile | None:
        """The run's model file, or None where there is none."""
        if not self.model.exists():
            return None
        try:
            return ModelFile.load(self.model)
        except JaxlangError as error:
            if not self.checkpoints.steps():
                raise
            advice = "move it away, and the same command restores it from a checkpoint"
            raise JaxlangError(f"{error}; {advice}") from error

    def read_settings(self) -> Settings | None:
        """The settings of the work that the folder holds, or None if it holds none."""
        has_work = self.model.exists() or self.checkpoints.steps()
        try:
            saved = json.loads(self.settings.read_bytes())
            config = from_dict(saved["config"])
            config.check()
            settings = Settings(config, saved["data_fingerprint"], saved.get("vocabulary", ""))
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError, AttributeError):
            if (model := self.read_model()) is None:
                problem = f"{self.settings} is damaged, or not from a run; {_ADVICE}"
                raise JaxlangError(problem) from None
            settings = Settings(model.config, model.data_fingerprint, model.vocabulary.characters)
        return settings if has_work else None

    def write_settings(self, config: Config, task: Task) -> None:
        """Record `config`, and what it takes to recognise the data of `task`, in jaxlang.json."""
        settings = {"config": to_dict(config), "data_fingerprint": task.fingerprint}
        if config.train.init_from:
            settings["vocabulary"] = task.vocabulary.characters
        write_atomically(self.settings, json.dumps(settings, indent=2).encode())

    def check_settings(self, config: Config, fingerprint: str, model: ModelFile | None) -> int:
        """Refuse to go on with another experiment's work.

        Args:
            config: The settings that are asked for now.
            fingerprint: That of the data as it is now.
            model: The folder's model file, if it has one.

        Returns:
            The number of steps that the run was last given.
        """
        if (saved := self.read_settings()) is None:
            return config.train.steps
        before, now = _flatten(saved.config), _flatten(config)
        shorter = now["train.steps"] < before["train.steps"]
        for name, value in now.items():
            fixed = name not in _FREE_TO_CHANGE or (name == "train.steps" and shorter)
            if fixed and before.get(name) != value:
                raise JaxlangError(
                    f"{self.path} holds a run with {name}={before.get(name)!r}, "
                    f"not {value!r}; {_ADVICE}"
                )
        if saved.data_fingerprint != fingerprint:
            raise JaxlangError(f"{self.path} holds a run on different data; {_ADVICE}")
        if model is not None and model.data_fingerprint != fingerprint:
            raise JaxlangError(f"{self.model} is not from this run; move it away")
        return saved.config.train.steps
