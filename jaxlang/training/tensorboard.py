"""Metrics as TensorBoard events. This needs the `tensorboard` extra."""

import time
from contextlib import suppress
from pathlib import Path

from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.summary import scalar

_SUFFIX = ".jaxlang"


class Curves:
    """An event file in `folder` that starts with `records`, in place of the run's earlier ones."""

    def __init__(self, folder: Path, records: list[dict[str, float]]) -> None:
        folder.mkdir(exist_ok=True)
        for old in folder.glob(f"events.out.tfevents.*{_SUFFIX}"):
            old.unlink()
        # SummaryWriter writes from a thread, and on a full disk blocks its caller for ever.
        self._writer = EventsWriter(str(folder.absolute() / "events"), _SUFFIX)
        for record in records:
            self.add(record)

    def add(self, record: dict[str, float]) -> None:
        """Add a point to each curve of `record`. They reach the disk at each evaluation."""
        step = int(record["step"])
        for name, value in record.items():
            if name != "step":
                validation = name.startswith("validation_")
                tag = name.replace("_", "/", 1) if validation else f"train/{name}"
                self._writer.write_event(
                    Event(wall_time=time.time(), step=step, summary=scalar(tag, value))
                )
        if "validation_loss" in record:
            self._writer.flush()

    def close(self) -> None:
        """Close the file."""
        with suppress(OSError):  # A full disk is reported already, and resuming redraws the curves.
            self._writer.close()
