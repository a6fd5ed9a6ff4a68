"""Progress as log records: the library prints nothing, and the command line draws them as bars."""

import logging
from typing import NamedTuple

logger = logging.getLogger(__name__)


class Progress(NamedTuple):
    stage: str
    done: int
    total: int
    detail: str


def report_progress(stage: str, done: int, total: int, detail: str = "") -> None:
    progress = Progress(stage, done, total, detail)
    logger.debug("%s %d/%d %s", *progress, extra={"progress": progress})
