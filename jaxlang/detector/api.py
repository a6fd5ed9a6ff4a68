"""Naming the language of a word, a phrase or a document."""

# A str is also an iterable of str; the first overload is the one that applies.
# mypy: disable-error-code="overload-overlap"

import os
from collections.abc import Iterable, Iterator
from typing import overload

import numpy as np

from jaxlang import pretrained
from jaxlang.arguments import check_probability, check_range, in_chunks
from jaxlang.detector.aggregate import Ballot, Languages, Priors, make_ballot, probabilities
from jaxlang.detector.scorer import evidence_from
from jaxlang.detector.spans import find_spans
from jaxlang.errors import JaxlangError
from jaxlang.predictions import Candidate, Span
from jaxlang.weights import ModelFile

SHIPPED = pretrained.SHIPPED["detector"]


class LanguageDetector:
    """Each method takes one text, or many and then gives a list.

    `languages` limits the answers. `priors` multiplies the odds of the languages that it names.

    >>> detector = LanguageDetector.load()
    >>> detector.detect("schön"), detector.detect(["huis", "42"], languages=["de", "nl"])
    ('de', ['nl', None])
    """

    def __init__(self, file: ModelFile) -> None:
        if file.config.is_chinese:
            raise JaxlangError("this model predicts Chinese characters, not the labels of words")
        self.languages = file.labels
        self._evidence = evidence_from(file)

    @classmethod
    def load(cls, source: str | os.PathLike[str] = SHIPPED) -> "LanguageDetector":
        """The shipped detector, or the word model in a run folder or model file."""
        return cls(ModelFile.load(source))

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
        """The likeliest language; None where there is nothing to go on or too little of it."""
        check_probability("the minimum confidence", min_confidence)
        ballot = make_ballot(self.languages, languages, priors)
        names: list[str | None] = [*ballot.names, None]
        answers = []
        for scores in self._scores(text, ballot):
            sure = scores.max(1) > -np.inf
            if min_confidence:
                sure &= probabilities(scores).max(1) >= min_confidence
            answers += [names[best] for best in np.where(sure, scores.argmax(1), -1).tolist()]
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
        """The possible languages with their probabilities, likeliest first."""
        if top_k is not None:
            check_range("top_k", top_k)
        ballot = make_ballot(self.languages, languages, priors)
        rankings = []
        for scores in self._scores(text, ballot):
            order = np.argsort(-scores, axis=1, kind="stable")[:, :top_k]
            chances = np.take_along_axis(probabilities(scores), order, 1).tolist()
            names = np.array(ballot.names, object)[order].tolist()
            possible = np.isfinite(scores).sum(1).tolist()
            for row_names, row_chances, count in zip(names, chances, possible, strict=True):
                rankings.append(list(map(Candidate, row_names[:count], row_chances)))
        return rankings[0] if isinstance(text, str) else rankings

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
        """The stretches of each language, from the start of a word to the end of one."""
        ballot = make_ballot(self.languages, languages, priors)
        found = [find_spans(t, self._evidence, ballot) for chunk in in_chunks(text) for t in chunk]
        return found[0] if isinstance(text, str) else found

    def _scores(self, text: str | Iterable[str], ballot: Ballot) -> Iterator[np.ndarray]:
        for chunk in in_chunks(text):
            words, counts = self._evidence.tokenise(chunk)
            yield ballot.scores(self._evidence.penalties(words), counts)
