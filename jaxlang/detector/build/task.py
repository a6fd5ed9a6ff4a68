"""The word task on every source's words, ending in the parts that the detector predicts with."""

import dataclasses
from typing import Any

import numpy as np

from jaxlang.config import Config
from jaxlang.data.vocabulary import NO_CHARACTERS, Vocabulary
from jaxlang.data.words.datasets import WordSplits
from jaxlang.detector.api import LanguageDetector
from jaxlang.detector.build import calibration
from jaxlang.detector.build.datasets import listed_sentences, network_words, unlisted_sentences
from jaxlang.detector.build.lexicon import FeatureSources, lexicon_arrays, score_words
from jaxlang.detector.build.ngrams import train_ngrams
from jaxlang.detector.build.refusal import train_refusal
from jaxlang.detector.build.sources import Sources
from jaxlang.detector.build.word_stats import read_word_stats
from jaxlang.detector.language_set import language_set
from jaxlang.detector.network import WordNetwork
from jaxlang.detector.ngrams import NgramModel
from jaxlang.detector.scorer import LexiconScorer
from jaxlang.tasks.language import UNKNOWN, LanguageTask
from jaxlang.weights import ModelFile, quantised


def _with(file: ModelFile, arrays: dict[str, np.ndarray]) -> ModelFile:
    return dataclasses.replace(file, weights=file.weights | arrays)


class DetectorTask(LanguageTask):
    def __init__(self, config: Config, known: Vocabulary = NO_CHARACTERS) -> None:
        data, sources = config.data, Sources(config.data)
        self.tuning = listed_sentences(data.tuning_path, sources.languages, encoding=data.encoding)
        self.unlisted = unlisted_sentences(data.unlisted_path, encoding=data.encoding)
        self.stats = read_word_stats(sources, data)
        super().__init__(config, known)

    def load_splits(self) -> WordSplits:
        return network_words(self.stats, self.config.data)

    @classmethod
    def predict_labels(cls, model: Any, file: ModelFile, texts: list[str]) -> list[str]:
        return [language or UNKNOWN for language in LanguageDetector(file).detect(texts)]

    def finish(self, model: Any, file: ModelFile) -> ModelFile:
        """Adds the n-gram model and the lexicon, then fits each stage to those before it."""
        if LexiconScorer.reads(file):
            return file
        data, stats = self.config.data, self.stats
        file = _with(file, quantised(file.weights) | train_ngrams(stats, self.config))
        sources = FeatureSources(stats, WordNetwork(file), NgramModel(file.weights))
        words = calibration.tuning_words(self.tuning, stats.columns, data.unaccented_share)
        scored = score_words(sources, calibration.fit_reranker_to(words, sources), data)
        file = _with(file, lexicon_arrays(scored, data))
        file = _with(file, {"columns": stats.columns, "calibration": calibration.UNCALIBRATED})
        return self.calibrated(file, words) if len(words.columns) else file

    def calibrated(self, file: ModelFile, words: calibration.TuningWords) -> ModelFile:
        traits, everything = self.stats.traits, language_set(file.labels, None, None, by_use=False)
        file = _with(
            file, calibration.calibrate_ngrams(words, LexiconScorer(file), traits, file.weights)
        )
        scorer, unlisted = LexiconScorer(file), [text for text, _ in self.unlisted]
        return _with(
            file,
            {"calibration": calibration.calibrate_texts(self.tuning, scorer, everything)}
            | train_refusal(self.tuning.words, unlisted, scorer, everything, traits),
        )
