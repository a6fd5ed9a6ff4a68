"""Naming the language of a word, a phrase or a document."""

# A str is also an iterable of str; the first overload is the one that applies.
# mypy: disable-error-code="overload-overlap"

import os
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, overload

from jaxlang import pretrained
from jaxlang.arguments import check_probability, check_range
from jaxlang.detector.format_1 import is_format_1
from jaxlang.detector.language_set import Languages, LanguageSet, Priors, language_set
from jaxlang.detector.scorer import LexiconScorer
from jaxlang.detector.scores import Scorer, Scores
from jaxlang.detector.spans import find_spans
from jaxlang.detector.texts import batches, is_single
from jaxlang.errors import JaxlangError
from jaxlang.predictions import Candidate, Span
from jaxlang.weights import ModelFile

SHIPPED = pretrained.SHIPPED["detector"]

Texts = Iterable[str | float | None]  # A float is a NaN.


def _scorer(file: ModelFile) -> Scorer:
    if LexiconScorer.reads(file):
        return LexiconScorer(file)
    if is_format_1(file):
        from jaxlang.detector.format_1.scorer import Format1Scorer

        return Format1Scorer(file)
    from jaxlang.detector.network_scorer import NetworkScorer

    return NetworkScorer(file)


@cache
def _unpickle_shipped() -> "LanguageDetector":
    return LanguageDetector.load()


class LanguageDetector:
    """Names the language of a text or, with a model trained on other labels, its label.

    Each method takes one text, or many and then returns a list of results. Many texts are any
    iterable, such as a pandas Series or an Arrow or NumPy array; None and NaN count as empty. A
    text's result does not depend on the other texts. Bad options raise `JaxlangError`.

    A detector can be pickled. The shipped one pickles as its name, and each process loads it once.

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
        self._file, self._scorer, self._is_shipped = file, _scorer(file), False

    def __reduce__(self) -> tuple[Any, ...]:
        return (_unpickle_shipped, ()) if self._is_shipped else (type(self), (self._file,))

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
        detector = cls(ModelFile.load(path := pretrained.model_path(source)))
        detector._is_shipped = path == SHIPPED and cls is LanguageDetector
        return detector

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
        text: Texts,
        languages: Languages = None,
        priors: Priors = None,
        min_confidence: float = 0.0,
    ) -> list[str | None]: ...
    def detect(
        self,
        text: str | Texts,
        languages: Languages = None,
        priors: Priors = None,
        min_confidence: float = 0.0,
    ) -> str | list[str | None] | None:
        """Names the likeliest language.

        Args:
            text: A text, or an iterable of texts.
            languages: The only languages to consider, as equals. By default all, with the widely
                written ones ahead. A code may be an alias, such as "pt_BR", "iw" or "deu".
            priors: Factors on the odds of the languages named; 0 rules one out.
            min_confidence: The least probability, from 0 to 1, that earns an answer.

        Returns:
            The language's code. None if the text is in no language that the model has, or the
            model is less sure than `min_confidence`.
        """
        check_probability("the minimum confidence", min_confidence)
        allowed = self._allowed(languages, priors)
        answers = []
        for scores in self._scores(text, allowed):
            answers += scores.best(min_confidence)
        return answers[0] if is_single(text) else answers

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
        text: Texts,
        top_k: int | None = None,
        languages: Languages = None,
        priors: Priors = None,
    ) -> list[list[Candidate]]: ...
    def rank(
        self,
        text: str | Texts,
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
            The candidates, likeliest first. Empty if the text is in no language of the model.
        """
        check_range("top_k", 1 if top_k is None else top_k)
        allowed = self._allowed(languages, priors)
        rankings = []
        for scores in self._scores(text, allowed):
            rankings += scores.ranked(top_k)
        return rankings[0] if is_single(text) else rankings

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
        allowed = self._allowed(languages, priors)
        return [
            result
            for scores in self._scores(texts, allowed)
            for result in zip(scores.best(min_confidence), scores.ranked(top_k), strict=True)
        ]

    @overload
    def spans(
        self, text: str, languages: Languages = None, priors: Priors = None
    ) -> list[Span]: ...
    @overload
    def spans(
        self, text: Texts, languages: Languages = None, priors: Priors = None
    ) -> list[list[Span]]: ...
    def spans(
        self, text: str | Texts, languages: Languages = None, priors: Priors = None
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
        allowed = self._allowed(languages, priors)
        found = [find_spans(t, self._scorer, allowed) for chunk in batches(text) for t in chunk]
        return found[0] if is_single(text) else found

    def _allowed(self, languages: Languages, priors: Priors) -> LanguageSet:
        by_use = isinstance(self._scorer, LexiconScorer)
        return language_set(self.languages, languages, priors, by_use)

    def _scores(self, text: str | Texts, allowed: LanguageSet) -> Iterator[Scores]:
        for chunk in batches(text):
            yield from self._scorer.scores(chunk, allowed)
