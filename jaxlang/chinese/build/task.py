"""The cloze task, ending in n-grams and a spelling model beside the network."""

import dataclasses
import logging
import random
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from jaxlang.chinese.build import fitting
from jaxlang.chinese.build.corrections import split_corrections
from jaxlang.chinese.build.ngrams import build_ngrams, count_ngrams, first_occurrences, listed_words
from jaxlang.chinese.build.shapes import look_alikes
from jaxlang.chinese.build.synthetic_typos import add_typos, sentences_of
from jaxlang.chinese.confusion_sets import build_confusion_sets, common_characters
from jaxlang.chinese.ngrams import NGrams
from jaxlang.chinese.parts import Parts, mix_name
from jaxlang.chinese.readings import Readings
from jaxlang.chinese.typo_reranker import RERANKER
from jaxlang.config import Config
from jaxlang.data.corpus.encoded import Corpus, load_corpus
from jaxlang.data.vocabulary import NO_CHARACTERS, Vocabulary
from jaxlang.tasks.cloze import ClozeTask
from jaxlang.weights import ModelFile, quantised

logger = logging.getLogger(__name__)

_MOST_COUNTED = 120_000_000  # Characters, which take about 80 bytes each while they are counted.
_READING_SAMPLE = 4_000
_DEVELOPMENT_SHARE = 0.25


class CharacterTask(ClozeTask):
    def __init__(self, config: Config, known: Vocabulary = NO_CHARACTERS) -> None:
        data = config.data
        self.corrections = split_corrections(data.errors_path, data.encoding, data.split_seed)
        super().__init__(config, known)
        # Read now, so that a wrong path does not wait for the end of training to be found.
        common = common_characters(self.vocabulary)
        self.shapes = look_alikes(data.unihan_path, common) if data.unihan_path else None
        digest = zlib.crc32(repr(self.corrections).encode())
        self.fingerprint += (
            f"-{zlib.crc32(b'' if self.shapes is None else self.shapes.data, digest):08x}"
        )

    def load_corpus(self) -> Corpus:
        data = self.config.data
        if not self.corrections.reading:
            return load_corpus(data, known=self.known)
        with tempfile.TemporaryDirectory() as folder:
            corrected = Path(folder, "corrected")
            lines = (row.right for row in self.corrections.reading)
            corrected.write_text("\n".join(lines), data.encoding)
            return load_corpus(data, [corrected], self.known)

    def finish(self, model: Any, file: ModelFile) -> ModelFile:
        if mix_name(left_only=False) in file.weights:
            return file
        weights = quantised(file.weights) | self.count_ngrams().to_arrays()
        return self.fit(dataclasses.replace(file, weights=weights))

    def count_ngrams(self) -> NGrams:
        data, lengths = self.config.data, np.diff(self.corpus.bounds)
        repeats = self.corpus.repeats(data.repeats)
        repeats[np.arange(len(repeats)) % -(-lengths.sum() // _MOST_COUNTED) > 0] = 0
        tokens = self.corpus.tokens()[np.repeat(repeats > 0, lengths)]
        weights = np.repeat(repeats, lengths * (repeats > 0)) * first_occurrences(tokens)
        if data.listed_words:
            listed, counted = listed_words(self.vocabulary, data.listed_words)
            tokens, weights = np.append(tokens, listed), np.append(weights, counted)
        return build_ngrams(count_ngrams(tokens, weights, len(self.vocabulary)), data.ngrams)

    def fit(self, file: ModelFile) -> ModelFile:
        """Adds each further part to the file's arrays, where the next stage finds it."""
        parts, arrays, seed = Parts(file), file.weights, file.config.seed
        passages = list(self.corpus.held_out.values()) or self.validation_passages
        random.Random(seed).shuffle(passages)
        logger.info("Fitting the mix of network and n-grams")
        arrays |= {mix_name(left): fitting.fit_mix(parts, passages, left) for left in (False, True)}
        arrays |= Readings.estimate(self.vocabulary, passages[:_READING_SAMPLE]).to_arrays()
        known = self.vocabulary, np.exp(parts.ngrams.unigrams), parts.readings, self.shapes
        arrays |= build_confusion_sets(*known, self.corrections.reading).to_arrays()

        logger.info("Fitting the spelling reranker")
        synthetic = add_typos(parts, sentences_of(passages, seed), seed)
        cut = int(_DEVELOPMENT_SHARE * len(synthetic))
        real = self.corrections.fitting
        clean = [row._replace(wrong=row.right) for row in real]
        arrays |= fitting.fit_reranker(parts, [*real, *clean, *synthetic[cut:]], seed)
        if sets := [rows for rows in (self.corrections.development, synthetic[:cut]) if rows]:
            threshold = max(fitting.lowest_threshold(parts, rows) for rows in sets)
            arrays[f"{RERANKER}threshold"] = np.array(threshold)
        return file
