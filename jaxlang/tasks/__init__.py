"""A task owns its data, its loss and its metrics."""

from jaxlang.config import Config, WordData
from jaxlang.tasks.cloze import ClozeTask
from jaxlang.tasks.interface import Task
from jaxlang.tasks.language import LanguageTask


def task_class(config: Config) -> type[Task]:
    return LanguageTask if isinstance(config.data, WordData) else ClozeTask
