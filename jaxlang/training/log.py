"""A run's metrics: a JSON line for each record, and TensorBoard curves if that extra is there."""

import json
import logging
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from jaxlang.files import write_atomically
from jaxlang.training.checkpoints import saving

logger = logging.getLogger(__name__)

Record = dict[str, float]
_REQUIRED = {"step", "seconds", "examples_per_second"}


def _parse(line: bytes) -> Record | None:
    try:
        record = json.loads(line)
    except ValueError:
        return None
    whole = isinstance(record, dict) and record.keys() >= _REQUIRED
    return record if whole and all(isinstance(v, int | float) for v in record.values()) else None


class MetricsLog:
    """The file at `path`, mirrored in a tensorboard/ folder beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._curves: Any = None

    def _lines(self) -> list[bytes]:
        return self.path.read_bytes().splitlines() if self.path.exists() else []

    def records(self) -> list[Record]:
        """Each line that can be read, oldest first."""
        return list(filter(None, map(_parse, self._lines())))

    def rewind(self, step: int) -> None:
        """Forget the records past `step`, since those steps will be taken again."""
        lines = self._lines()
        if lines and not self.path.read_bytes().endswith(b"\n") and _parse(lines[-1]) is None:
            lines.pop()  # A killed run may leave half a line.
        kept = []
        for line in filter(bytes.strip, lines):
            record = _parse(line)
            if record is None or record["step"] <= step:  # A damaged line may yet be mended.
                kept.append(line + b"\n")
        write_atomically(self.path, b"".join(kept))
        if damaged := len(kept) - len(self.records()):
            logger.warning("%s has %d damaged line(s), left out of the curves", self.path, damaged)
        if find_spec("tensorboardX"):
            from jaxlang.training.tensorboard import Curves

            # Redrawn from the log, so that a resumed run has one curve and no step twice.
            self._curves = Curves(self.path.parent / "tensorboard", self.records())

    def append(self, record: Record) -> None:
        """Add `record`, which has a `step` and any metrics."""
        with saving(self.path.parent, int(record["step"])):
            with self.path.open("a") as file:
                file.write(json.dumps(record) + "\n")
            if self._curves is not None:
                self._curves.add(record)

    def close(self) -> None:
        """Finish writing the curves."""
        if self._curves is not None:
            self._curves.close()
            self._curves = None
