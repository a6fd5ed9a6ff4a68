"""The word task on everything that wordfreq has, ending in a lexicon beside the network."""

import dataclasses
from typing import Any

import numpy as np

from jaxlang.data.usage import network_words, read_usage
from jaxlang.data.words import WordSplits
from jaxlang.predict.blend import Blend
from jaxlang.predict.detector import LanguageDetector
from jaxlang.predict.lexicon import Lexicon
from jaxlang.predict.lexicon_builder import build_lexicon
from jaxlang.predict.network import WordNetwork
from jaxlang.tasks.language import LanguageTask
from jaxlang.weights import ModelFile


class DetectorTask(LanguageTask):
    def load_splits(self) -> WordSplits:
        self.usage = read_usage(self.config.data)
        return network_words(self.usage, self.config.data)

    @classmethod
    def guess(cls, model: Any, file: ModelFile, texts: list[str]) -> list[str]:
        return [language or "unknown" for language in LanguageDetector(file).detect(texts)]

    def finish(self, model: Any, file: ModelFile) -> ModelFile:
        if Lexicon.from_arrays(file.weights) is not None:
            return file
        weights = {name: array.astype(np.float16) for name, array in file.weights.items()}
        network, blend = WordNetwork(dataclasses.replace(file, weights=weights)), Blend()
        lexicon = build_lexicon(self.usage, network.logits, blend, self.config.data.lexicon_words)
        weights |= lexicon.to_arrays() | blend.for_unknown_words(self.usage.short_list)
        return dataclasses.replace(file, weights=weights)
