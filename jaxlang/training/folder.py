"""A run's folder: who may write to it, which experiment it holds, and its log."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from jaxlang.config import Config, from_dict, to_dict
from jaxlang.config.data import PATH_FIELDS
from jaxlang.errors import JaxlangError
from jaxlang.files import write_atomically
from jaxlang.training.checkpoints import Checkpoints
from jaxlang.weights import MODEL_FILE

# These change how a run is carried out, or for how long, and not what it learns from.
_FREE_TO_CHANGE = {
    "train.steps",
    "train.steps_per_call",
    "train.debug_nans",
    "model.remat",
    *(f"data.{field}" for field in PATH_FIELDS),
}


def _flatten(settings: dict[str, Any]) -> dict[str, Any]:
    sections = {name: fields for name, fields in settings.items() if isinstance(fields, dict)}
    nested = {
        f"{s}.{name}": value for s, fields in sections.items() for name, value in fields.items()
    }
    return nested | {name: value for name, value in settings.items() if name not in sections}


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.model = path / MODEL_FILE
        self.report = path / "report.html"
        self.checkpoints = Checkpoints(path / "checkpoints")
        self._metrics = path / "metrics.jsonl"
        self._experiment = path / "jaxlang.json"

    @contextmanager
    def claimed(self, config: Config, fingerprint: str) -> Iterator[None]:
        """Hold the folder for this experiment, unless another process or experiment has it."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = filelock.FileLock(self.path / ".lock").acquire(timeout=0)
        except filelock.Timeout:
            raise JaxlangError(f"{self.path}: another process is training here") from None
        with lock:
            ours = self.model, self.report, self._metrics, self.checkpoints.folder
            if not self._experiment.exists() and (foreign := [p for p in ours if p.exists()]):
                raise JaxlangError(f"{foreign[0]} is not from a jaxlang run; use another --workdir")
            if self.model.exists() or self.checkpoints.steps():
                self._check_same(config, fingerprint)
            experiment = {"config": to_dict(config), "data_fingerprint": fingerprint}
            write_atomically(self._experiment, json.dumps(experiment, indent=2).encode())
            yield

    def _check_same(self, config: Config, fingerprint: str) -> None:
        advice = "use another --workdir, or delete this one"
        saved = json.loads(self._experiment.read_bytes())
        before, now = _flatten(to_dict(from_dict(saved["config"]))), _flatten(to_dict(config))
        shorter = now["train.steps"] < before["train.steps"]
        for name, value in now.items():
            fixed = name not in _FREE_TO_CHANGE or (name == "train.steps" and shorter)
            if fixed and before.get(name) != value:
                raise JaxlangError(
                    f"{self.path} holds a run with {name}={before.get(name)!r}, "
                    f"not {value!r}; {advice}"
                )
        if saved["data_fingerprint"] != fingerprint:
            raise JaxlangError(f"{self.path} holds a run on different data; {advice}")

    def log(self, record: dict[str, Any]) -> None:
        with self._metrics.open("a") as file:
            file.write(json.dumps(record) + "\n")

    def records(self) -> list[dict[str, Any]]:
        lines = (
            self._metrics.read_text().splitlines(keepends=True) if self._metrics.exists() else []
        )
        # A killed run may leave half a line.
        return [json.loads(line) for line in lines if line.endswith("\n")]

    def rewind_log(self, step: int) -> None:
        """Forget the records past a checkpoint, since those steps will be taken again."""
        kept = (json.dumps(record) + "\n" for record in self.records() if record["step"] <= step)
        write_atomically(self._metrics, "".join(kept).encode())
