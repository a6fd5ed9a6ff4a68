"""Progress as log records: the library prints nothing, and the command line draws them as bars."""

import logging
from typing import NamedTuple

logger = logging.getLogger(__name__)


class Progress(NamedTuple):
    """What a progress record carries in its `progress` attribute."""

    stage: str
    done: int
    total: int
    detail: str


def report_progress(stage: str, done: int, total: int, detail: str = "") -> None:
    """Log that `done` of `total` units of `stage` are finished, with `detail` to show beside."""
    progress = Progress(stage, done, total, detail)
    logger.debug("%s %d/%d %s", *progress, extra={"progress": progress})
