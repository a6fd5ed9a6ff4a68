"""The cloze task, ending in n-grams and a spelling model beside the network."""

import dataclasses
import logging
import random
import tempfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from jaxlang.chinese.bert_checkpoint import open_checkpoint
from jaxlang.chinese.build.corrections import Correction, cross_validation_folds, split_corrections
from jaxlang.chinese.build.fitting import fit_rerankers
from jaxlang.chinese.build.labels import count_errors
from jaxlang.chinese.build.mixing import fit_mix
from jaxlang.chinese.build.ngrams import build_ngrams, count_ngrams, first_occurrences, listed_words
from jaxlang.chinese.build.shapes import look_alikes
from jaxlang.chinese.build.synthetic_typos import add_typos, sentences_of
from jaxlang.chinese.build.words import build_lexicon, listings, read_terms, word_frequencies
from jaxlang.chinese.confusion_sets import build_confusion_sets, common_characters
from jaxlang.chinese.ngrams import NGrams
from jaxlang.chinese.parts import Parts, mix_name
from jaxlang.chinese.readings import Readings
from jaxlang.config import Config
from jaxlang.data.corpus.encoded import Corpus, load_corpus
from jaxlang.data.corpus.windows import encode_passages
from jaxlang.data.vocabulary import NO_CHARACTERS, UNK, Vocabulary
from jaxlang.models.saved import named_weights
from jaxlang.tasks.cloze import ClozeTask
from jaxlang.weights import ModelFile, quantised

logger = logging.getLogger(__name__)

_MOST_COUNTED = 120_000_000  # Characters, which take about 40 bytes each while they are counted.
_READING_SAMPLE = 4_000
_SYNTHETIC = 12_000  # Sentences.


class CharacterTask(ClozeTask):
    def __init__(self, config: Config, known: Vocabulary = NO_CHARACTERS) -> None:
        data = config.data
        self.corrections = split_corrections(data.errors_path, data.encoding, data.split_seed)
        super().__init__(config, known)
        # Read now, so that a wrong path does not wait for the end of training to be found.
        common = common_characters(self.vocabulary)
        self.shapes = look_alikes(data.unihan_path, common) if data.unihan_path else None
        self.folds = cross_validation_folds(self.corrections, data.extra_errors_path, data.encoding)
        self.terms = read_terms(data.terms_path, data.encoding)
        self.bert = open_checkpoint(data.bert) if data.bert else None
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
        return file if mix_name(left_only=False) in file.weights else self.build(model, file)

    def build(self, model: Any, file: ModelFile) -> ModelFile:
        """`file` with the network `model`, and with every other part built anew around it."""
        network = quantised({name: file.weight(name) for name in named_weights(model)})
        weights = network | self.count_ngrams(file.vocabulary).to_arrays()
        file = dataclasses.replace(file, weights=weights)
        self.add_tables(file)
        self.add_rerankers(file)
        return file

    @cached_property
    def frequencies(self) -> dict[str, float]:
        return word_frequencies(self.terms) if self.config.data.listed_words else {}

    @cached_property
    def held_out(self) -> list[str]:
        passages = list(self.corpus.held_out.values()) or self.validation_passages
        return random.Random(self.config.seed).sample(passages, len(passages))

    def count_ngrams(self, vocabulary: Vocabulary) -> NGrams:
        data, lengths = self.config.data, np.diff(self.corpus.bounds)
        others = {name: n for name, n in data.repeats.items() if name not in data.ngram_repeats}
        repeats = self.corpus.repeats(data.ngram_repeats | others)
        repeats[np.arange(len(repeats)) % -(-lengths.sum() // _MOST_COUNTED) > 0] = 0
        # The corpus may hold the rerankers' sentences. These go first, with no weight, so that
        # their runs count as repeats.
        texts = [text for fold in self.folds for row in fold for text in row]
        unread = encode_passages(texts, vocabulary)[0].astype(np.uint16)
        tokens = np.append(unread, self.corpus.tokens()[np.repeat(repeats > 0, lengths)])
        tokens[tokens >= len(vocabulary)] = UNK  # The network may come from another corpus.
        weights = np.pad(np.repeat(repeats, lengths * (repeats > 0)), (len(unread), 0))
        weights *= first_occurrences(tokens)
        if data.listed_words:
            counts = listings(self.frequencies, self.terms, data.listed_words)
            listed, counted = listed_words(vocabulary, counts)
            tokens, weights = np.append(tokens, listed), np.append(weights, counted)
        return build_ngrams(count_ngrams(tokens, weights, len(vocabulary)), data.ngrams)

    def error_tables(self, parts: Parts, folds: list[list[Correction]]) -> dict[str, np.ndarray]:
        """The confusion sets and error counts, from the corrections in the corpus and `folds`."""
        rows = [row for some in (self.corrections.reading, *folds) for row in some]
        aligned = [row for row in rows if len(row.wrong) == len(row.right)]
        known = parts.vocabulary, np.exp(parts.ngrams.unigrams), parts.readings
        size = len(common_characters(parts.vocabulary))
        shapes = None if self.shapes is None else self.shapes[:size, :size]
        confusion_sets = build_confusion_sets(*known, shapes, aligned)
        return confusion_sets.to_arrays() | count_errors(parts, rows).to_arrays()

    def add_tables(self, file: ModelFile) -> None:
        """Each part joins the file's arrays, where the next one finds it."""
        logger.info("Fitting the mix of network and n-grams")
        parts, arrays, vocabulary = Parts(file), file.weights, file.vocabulary
        arrays |= {mix_name(left): fit_mix(parts, self.held_out, left) for left in (False, True)}
        arrays |= Readings.estimate(vocabulary, self.held_out[:_READING_SAMPLE]).to_arrays()
        arrays |= self.error_tables(parts, self.folds)
        arrays |= build_lexicon(vocabulary, parts.sounds, self.frequencies, self.terms).to_arrays()

    def add_rerankers(self, file: ModelFile) -> None:
        logger.info("Fitting the rerankers")
        parts, seed = Parts(file, self.bert), self.config.seed
        # A fold is scored with tables that have not counted it, as a user's text will be.
        real = [
            (
                parts.with_tables(self.error_tables(parts, self.folds[:i] + self.folds[i + 1 :])),
                fold,
            )
            for i, fold in enumerate(self.folds)
            if fold
        ]
        synthetic = add_typos(parts, sentences_of(self.held_out, seed)[:_SYNTHETIC], seed)
        fit_rerankers(parts, real, synthetic, seed)
