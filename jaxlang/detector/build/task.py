"""The word task on everything that wordfreq has, ending in lexicons beside the network."""

import dataclasses
import zlib
from typing import Any

from jaxlang.config import Config
from jaxlang.data.vocabulary import NO_CHARACTERS, Vocabulary
from jaxlang.data.words.datasets import WordSplits
from jaxlang.detector.api import LanguageDetector
from jaxlang.detector.build.datasets import network_words, tuning_words
from jaxlang.detector.build.lexicons import FeatureSources, build_lexicons
from jaxlang.detector.build.word_stats import read_word_stats
from jaxlang.detector.network import WordNetwork
from jaxlang.detector.scorer import has_lexicons
from jaxlang.tasks.language import UNKNOWN, LanguageTask
from jaxlang.weights import ModelFile, quantised


class DetectorTask(LanguageTask):
    def __init__(self, config: Config, known: Vocabulary = NO_CHARACTERS) -> None:
        self.tuning, self.stats = tuning_words(config.data), read_word_stats(config.data)
        super().__init__(config, known)
        self.fingerprint += f"-{zlib.crc32(self.tuning.as_bytes()):08x}"

    def load_splits(self) -> WordSplits:
        return network_words(self.stats, self.config.data)

    @classmethod
    def predict_labels(cls, model: Any, file: ModelFile, texts: list[str]) -> list[str]:
        return [language or UNKNOWN for language in LanguageDetector(file).detect(texts)]

    def finish(self, model: Any, file: ModelFile) -> ModelFile:
        if has_lexicons(file):
            return file
        file = dataclasses.replace(file, weights=quantised(file.weights))
        sources = FeatureSources(self.stats, WordNetwork(file))
        lexicons = build_lexicons(sources, self.tuning, self.config.data)
        return dataclasses.replace(file, weights=file.weights | lexicons)
