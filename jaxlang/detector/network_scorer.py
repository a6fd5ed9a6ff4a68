"""Scoring texts with any run of the word task: its network alone, reading as it did in training."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import regex

from jaxlang.data.tokeniser import Tokeniser, normalise
from jaxlang.data.words.combine import MOST_PENALTY
from jaxlang.detector.forks import check_not_forked
from jaxlang.detector.language_set import LanguageSet
from jaxlang.detector.scores import Scores, WordCosts
from jaxlang.weights import ModelFile

if TYPE_CHECKING:
    from jaxlang.models.text_classifier import TextClassifier


class NetworkScorer:
    """The `Scorer` of a word classifier.

    Args:
        file: A word classifier's model file.
    """

    def __init__(self, file: ModelFile) -> None:
        self.file, self.tokeniser = file, Tokeniser(file.vocabulary, file.config.data)

    @cached_property
    def _classifier(self) -> "TextClassifier":
        from jaxlang.models.saved import restore_model
        from jaxlang.models.text_classifier import TextClassifier

        return TextClassifier(restore_model(self.file), self.tokeniser)

    def _logits(self, texts: Sequence[str], allowed: LanguageSet) -> Iterator[np.ndarray]:
        check_not_forked()
        return self._classifier.scores(texts, allowed.indices)

    def scores(self, texts: Sequence[str], allowed: LanguageSet) -> Iterator[Scores]:
        return (Scores.among(allowed, logits) for logits in self._logits(texts, allowed))

    def word_costs(self, text: str, allowed: LanguageSet) -> WordCosts:
        pattern = r"\S+" if self.tokeniser.splits_words else r"(?s)\S(?:.*\S)?"
        found = [m for m in regex.finditer(pattern, text) if normalise(m[0], self.file.config.data)]
        starts, ends = np.array([word.span() for word in found], int).reshape(-1, 2).T
        batches = self._logits([word[0] for word in found], allowed)
        logits = np.concatenate([np.empty((0, len(allowed.names))), *batches])
        gaps = np.minimum(logits.max(1, keepdims=True, initial=-1e30) - logits, MOST_PENALTY)
        return WordCosts(starts, ends, np.where(np.isfinite(logits), gaps, np.inf))
