"""A task owns its data, its loss and its metrics."""

from jaxlang.chinese.build.task import CharacterTask
from jaxlang.config import CharacterData, Config, CorpusData, DetectorData
from jaxlang.detector.build.task import DetectorTask
from jaxlang.tasks.cloze import ClozeTask
from jaxlang.tasks.language import LanguageTask
from jaxlang.training.task import Task


def task_class(config: Config) -> type[Task]:
    if isinstance(config.data, CorpusData):
        return CharacterTask if isinstance(config.data, CharacterData) else ClozeTask
    return DetectorTask if isinstance(config.data, DetectorData) else LanguageTask
