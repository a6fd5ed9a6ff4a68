"""Naming the language of a word, a phrase or a document."""

# A str is also an iterable of str; the first overload is the one that applies.
# mypy: disable-error-code="overload-overlap"

import os
from collections.abc import Iterable, Iterator
from typing import overload

import numpy as np

from jaxlang import pretrained
from jaxlang.arguments import check_probability, check_range, in_chunks
from jaxlang.detector.aggregate import Languages, LanguageSet, Priors, language_set
from jaxlang.detector.scorer import load_scorer
from jaxlang.detector.spans import find_spans
from jaxlang.errors import JaxlangError
from jaxlang.predictions import Candidate, Span
from jaxlang.weights import ModelFile

SHIPPED = pretrained.SHIPPED["detector"]


class LanguageDetector:
    """Names the language of a text or, with a model trained on other labels, its label.

    Each method takes one text, or an iterable of them and then returns a list of results. A
    text's result does not depend on the other texts. Bad options raise `JaxlangError`.

    Attributes:
        languages: The codes or labels that it can answer.

    >>> detector = LanguageDetector.load()
    >>> detector.detect("schön"), detector.detect(["huis", "42"], languages=["de", "nl"])
    ('de', ['nl', None])
    """

    def __init__(self, file: ModelFile) -> None:
        if file.config.is_chinese:
            raise JaxlangError("this model predicts Chinese characters, not the labels of words")
        self.languages = file.labels
        self._scorer = load_scorer(file)

    @classmethod
    def load(cls, source: str | os.PathLike[str] = SHIPPED) -> "LanguageDetector":
        """Opens a model.

        Args:
            source: A run folder, a model file, or "detector" for the shipped model.

        Returns:
            A detector that answers with that model's labels.

        Raises:
            JaxlangError: The file is missing or damaged, or holds a Chinese model.
        """
        return cls(ModelFile.load(pretrained.model_path(source)))

    @overload
    def detect(
        self,
        text: str,
        languages: Languages = None,
        priors: Priors = None,
        min_confidence: float = 0.0,
    ) -> str | None: ...
    @overload
    def detect(
        self,
        text: Iterable[str],
        languages: Languages = None,
        priors: Priors = None,
        min_confidence: float = 0.0,
    ) -> list[str | None]: ...
    def detect(
        self,
        text: str | Iterable[str],
        languages: Languages = None,
        priors: Priors = None,
        min_confidence: float = 0.0,
    ) -> str | list[str | None] | None:
        """Names the likeliest language.

        Args:
            text: A text, or an iterable of texts.
            languages: The only languages to consider. By default, all.
            priors: Factors on the odds of the languages named; 0 rules one out.
            min_confidence: The least probability, from 0 to 1, that earns an answer.

        Returns:
            The language's code. None if the model can read nothing in the text, or is less sure
            than `min_confidence`.
        """
        check_probability("the minimum confidence", min_confidence)
        allowed = language_set(self.languages, languages, priors)
        answers = []
        for scores in self._scores(text, allowed):
            answers += allowed.best(scores, min_confidence)
        return answers[0] if isinstance(text, str) else answers

    @overload
    def rank(
        self,
        text: str,
        top_k: int | None = None,
        languages: Languages = None,
        priors: Priors = None,
    ) -> list[Candidate]: ...
    @overload
    def rank(
        self,
        text: Iterable[str],
        top_k: int | None = None,
        languages: Languages = None,
        priors: Priors = None,
    ) -> list[list[Candidate]]: ...
    def rank(
        self,
        text: str | Iterable[str],
        top_k: int | None = None,
        languages: Languages = None,
        priors: Priors = None,
    ) -> list[Candidate] | list[list[Candidate]]:
        """Lists the possible languages.

        Args:
            text: A text, or an iterable of texts.
            top_k: The most candidates to return. By default, all.
            languages: As in `detect`.
            priors: As in `detect`.

        Returns:
            The candidates, likeliest first. Empty if the model can read nothing in the text.
        """
        check_range("top_k", 1 if top_k is None else top_k)
        allowed = language_set(self.languages, languages, priors)
        rankings = []
        for scores in self._scores(text, allowed):
            rankings += allowed.ranked(scores, top_k)
        return rankings[0] if isinstance(text, str) else rankings

    def detect_and_rank(
        self,
        texts: list[str],
        top_k: int | None = None,
        languages: Languages = None,
        priors: Priors = None,
        min_confidence: float = 0.0,
    ) -> list[tuple[str | None, list[Candidate]]]:
        """The results of both `detect` and `rank` for each of `texts`, from one pass."""
        check_range("top_k", 1 if top_k is None else top_k)
        check_probability("the minimum confidence", min_confidence)
        allowed = language_set(self.languages, languages, priors)
        return [
            result
            for scores in self._scores(texts, allowed)
            for result in zip(
                allowed.best(scores, min_confidence), allowed.ranked(scores, top_k), strict=True
            )
        ]

    @overload
    def spans(
        self, text: str, languages: Languages = None, priors: Priors = None
    ) -> list[Span]: ...
    @overload
    def spans(
        self, text: Iterable[str], languages: Languages = None, priors: Priors = None
    ) -> list[list[Span]]: ...
    def spans(
        self, text: str | Iterable[str], languages: Languages = None, priors: Priors = None
    ) -> list[Span] | list[list[Span]]:
        """Divides a text that mixes languages.

        Args:
            text: A text, or an iterable of texts.
            languages: As in `detect`.
            priors: As in `detect`.

        Returns:
            The spans in order, each from the start of a word to the end of one. Words that are in
            none of the languages' scripts belong to no span.
        """
        allowed = language_set(self.languages, languages, priors)
        found = [find_spans(t, self._scorer, allowed) for chunk in in_chunks(text) for t in chunk]
        return found[0] if isinstance(text, str) else found

    def _scores(self, text: str | Iterable[str], allowed: LanguageSet) -> Iterator[np.ndarray]:
        for chunk in in_chunks(text):
            yield from self._scorer.scores(chunk, allowed)
