"""A task owns its data, its loss and its metrics."""

from jaxlang.config import CharacterData, Config, CorpusData, DetectorData
from jaxlang.tasks.characters import CharacterTask
from jaxlang.tasks.cloze import ClozeTask
from jaxlang.tasks.detector import DetectorTask
from jaxlang.tasks.interface import Task
from jaxlang.tasks.language import LanguageTask


def task_class(config: Config) -> type[Task]:
    if isinstance(config.data, CorpusData):
        return CharacterTask if isinstance(config.data, CharacterData) else ClozeTask
    return DetectorTask if isinstance(config.data, DetectorData) else LanguageTask
