"""From texts to their scores for each language, and from words to their penalties."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import regex

from jaxlang.data.tokeniser import Tokeniser, normalise
from jaxlang.detector.aggregate import LanguageSet
from jaxlang.detector.features import spelling_features
from jaxlang.detector.lexicon import COMMON, IMPOSSIBLE, RARE, Lexicon, penalties_of
from jaxlang.detector.scripts import HAN, script_mask, shared_script_mask, word_scripts
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import located_tokens, tokenise
from jaxlang.weights import ModelFile

if TYPE_CHECKING:
    from jaxlang.detector.network import WordNetwork
    from jaxlang.detector.reranker import Reranker
    from jaxlang.models.text_classifier import TextClassifier

_RERANK_CHUNK = 1 << 14  # A word's features take over a kilobyte.


class NetworkScorer:
    """For any run of the word task: the network alone, reading texts as it did in training."""

    def __init__(self, file: ModelFile) -> None:
        self.file, self.tokeniser = file, Tokeniser(file.vocabulary, file.config.data)

    @cached_property
    def classifier(self) -> "TextClassifier":
        from jaxlang.models.saved import restore_model
        from jaxlang.models.text_classifier import TextClassifier

        return TextClassifier(restore_model(self.file), self.tokeniser)

    def scores(self, texts: Sequence[str], allowed: LanguageSet) -> Iterator[np.ndarray]:
        for scores in self.classifier.scores(texts, allowed.columns):
            yield scores + allowed.log_priors

    def located(self, text: str) -> Iterator[tuple[int, int, str]]:
        pattern = r"\S+" if self.tokeniser.splits_words else r"(?s)\S(?:.*\S)?"
        for piece in regex.finditer(pattern, text):
            if normalise(piece[0], self.file.config.data):
                yield piece.start(), piece.end(), piece[0]

    def penalties(self, words: Strings) -> np.ndarray:
        batches = self.classifier.scores(words.tolist(), np.arange(len(self.file.labels)))
        return np.concatenate(
            [penalties_of(np.nan_to_num(s, neginf=0), np.isfinite(s)) for s in batches]
        )


class LexiconScorer:
    """The script narrows the languages, two lexicons have the known words, a reranker the rest."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self.common = Lexicon.from_arrays(file.weights, COMMON)
        self.script_mask = script_mask(file.labels)
        self._script_penalties = np.where(self.script_mask, 0, IMPOSSIBLE).astype(np.uint8)
        self._shared = shared_script_mask(file.labels)
        self._needs_network = self._shared.any(1) & (np.arange(len(self._shared)) != HAN)

    @cached_property
    def network(self) -> "WordNetwork":
        from jaxlang.detector.network import WordNetwork

        return WordNetwork(self.file)

    @cached_property
    def rare(self) -> Lexicon:
        return Lexicon.from_arrays(self.file.weights, RARE)

    @cached_property
    def reranker(self) -> "Reranker":
        from jaxlang.detector.reranker import Reranker

        return Reranker.from_arrays(self.file.weights)

    def located(self, text: str) -> Iterator[tuple[int, int, str]]:
        return located_tokens(text)

    def scores(self, texts: Sequence[str], allowed: LanguageSet) -> Iterator[np.ndarray]:
        words, counts = tokenise(texts)
        yield allowed.scores(self.penalties(words), counts)

    def _look_up(
        self, lexicon: Lexicon, words: Strings, scripts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        penalties, known = lexicon.look_up(words)
        # A row for another script means that the word only shares its hash with a known one.
        unknown = ~(known & self._shared[scripts, penalties.argmin(1)])
        if unknown.any():
            penalties[unknown] = 0
            unknown &= self._needs_network[scripts]
        return penalties | self._script_penalties.take(scripts, axis=0), unknown

    def without_network(self, words: Strings) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties, and whether it needs the network."""
        scripts = word_scripts(words)
        penalties, unknown = self._look_up(self.common, words, scripts)
        if len(rows := unknown.nonzero()[0]):
            penalties[rows], unknown[rows] = self._look_up(self.rare, words[rows], scripts[rows])
        return penalties, unknown

    def penalties(self, words: Strings) -> np.ndarray:
        penalties, unknown = self.without_network(words)
        (waiting,) = unknown.nonzero()
        for start in range(0, len(waiting), _RERANK_CHUNK):
            rows = waiting[start : start + _RERANK_CHUNK]
            logits = self.network.start(words[rows].tolist())
            features = spelling_features(
                words[rows], logits, self.script_mask, [self.common, self.rare]
            )
            penalties[rows] = penalties_of(self.reranker.log_probs(features), features.possible)
        return penalties


Scorer = NetworkScorer | LexiconScorer


def has_lexicons(file: ModelFile) -> bool:
    return f"{COMMON}.rows" in file.weights


def load_scorer(file: ModelFile) -> Scorer:
    return LexiconScorer(file) if has_lexicons(file) else NetworkScorer(file)
