"""A task owns its data, its loss and its metrics."""

from jaxlang.config import Config
from jaxlang.tasks.interface import Task
from jaxlang.tasks.language import LanguageTask


def task_class(config: Config) -> type[Task]:
    return LanguageTask
