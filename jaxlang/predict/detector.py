"""Naming the language of a word, a phrase or a document."""

# A str is also an iterable of str; the first overload is the one that applies.
# mypy: disable-error-code="overload-overlap"

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, overload

import numpy as np

from jaxlang.config import WordData
from jaxlang.errors import JaxlangError
from jaxlang.predict.evidence import evidence_from
from jaxlang.predict.lexicon import IMPOSSIBLE, NAT
from jaxlang.predict.results import Candidate, Span
from jaxlang.predict.segments import cheapest_labels
from jaxlang.weights import ModelFile

SHIPPED = Path(__file__).parents[1] / "pretrained" / "detector.safetensors"
MAX_TEXT = 10_000_000

# Any word may be a name or a quotation, so none counts for more than this against a language.
_MOST_PENALTY = 10 * NAT
# Words of one text are not independent: n of them count as n ** (1 - this).
_OVERLAP = 0.1
_SWITCH_COST, _SWITCH_COST_AT_PUNCTUATION = 9.0, 5.0
_CHUNK_CHARACTERS = 1 << 18

Languages = Iterable[str] | None
Priors = Mapping[str, float] | None


class _Choice(NamedTuple):
    """The languages in play on a call."""

    columns: np.ndarray
    names: list[str]
    log_priors: np.ndarray


class LanguageDetector:
    """Each method takes one text, or many and then gives a list.

    `languages` limits the answers. `priors` multiplies the odds of the languages that it names.

    >>> detector = LanguageDetector.load()
    >>> detector.detect("schön"), detector.detect(["huis", "42"], languages=["de", "nl"])
    ('de', ['nl', None])
    """

    def __init__(self, file: ModelFile) -> None:
        if not isinstance(file.config.data, WordData):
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
        check_confidence(min_confidence)
        choice = self._choice(languages, priors)
        answers: list[str | None] = []
        for chunk in in_chunks(text):
            scores = self._scores(chunk, choice)
            sure = scores.max(1) > -np.inf
            if min_confidence:
                sure &= _probabilities(scores).max(1) >= min_confidence
            answers += map(
                [*choice.names, None].__getitem__, np.where(sure, scores.argmax(1), -1).tolist()
            )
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
        if top_k is not None and top_k < 1:
            raise JaxlangError(f"top_k is {top_k}; it must be 1 or more")
        choice = self._choice(languages, priors)
        rankings = []
        for chunk in in_chunks(text):
            scores = self._scores(chunk, choice)
            order = (
                scores.argmax(1)[:, None]
                if top_k == 1
                else np.argsort(-scores, 1, kind="stable")[:, :top_k]
            )
            best = np.take_along_axis(
                np.where(scores > -np.inf, _probabilities(scores), -1), order, 1
            )
            rankings += [
                [
                    Candidate(choice.names[column], p)
                    for column, p in zip(*row, strict=True)
                    if p >= 0
                ]
                for row in zip(order.tolist(), best.tolist(), strict=True)
            ]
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
        choice = self._choice(languages, priors)
        found = [self._spans(one, choice) for chunk in in_chunks(text) for one in chunk]
        return found[0] if isinstance(text, str) else found

    def _choice(self, languages: Languages, priors: Priors) -> _Choice:
        wanted = (
            None
            if languages is None
            else frozenset([languages] if isinstance(languages, str) else languages)
        )
        return _choose(self.languages, wanted, tuple(priors.items()) if priors else ())

    def _votes(self, words: Sequence[str], choice: _Choice) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties against its best language in play, and which are impossible."""
        penalties = self._evidence.penalties(words).take(choice.columns, axis=1)
        votes = penalties - penalties.min(1, keepdims=True)
        return np.minimum(votes, _MOST_PENALTY, out=votes), penalties == IMPOSSIBLE

    def _scores(self, texts: Sequence[str], choice: _Choice) -> np.ndarray:
        """Log-probabilities up to a constant, with -inf for a language that is ruled out."""
        words, counts = self._evidence.tokenise(texts)
        scores = np.full((len(texts), len(choice.names)), -np.inf, np.float32)
        if not words:
            return scores
        votes, impossible = self._votes(words, choice)
        (rows,) = counts.nonzero()
        scale = np.array(-1 / NAT, np.float32)
        if len(words) > len(rows):
            starts = (counts.cumsum() - counts)[rows]
            voters = np.add.reduceat(~impossible.all(1), starts, dtype=np.int32)
            scale = scale * np.maximum(voters, 1).astype(np.float32)[:, None] ** -_OVERLAP
            votes = np.add.reduceat(votes, starts, dtype=np.int32).astype(np.float32)
            impossible = np.logical_and.reduceat(impossible, starts)
        scores[rows] = np.where(impossible, -np.inf, votes * scale + choice.log_priors)
        return scores

    def _spans(self, text: str, choice: _Choice) -> list[Span]:
        located = list(self._evidence.located(text))
        if not located:
            return []
        starts, ends, words = zip(*located, strict=True)
        votes, impossible = self._votes(words, choice)
        gaps = (text[end:start] for end, start in zip((0, *ends), starts, strict=False))
        switches = [
            _SWITCH_COST_AT_PUNCTUATION if gap.strip(" '’-") else _SWITCH_COST for gap in gaps
        ]
        # A last column stands for no language: it takes the words that no other can.
        costs = np.c_[
            np.where(impossible, np.inf, votes / NAT), np.where(impossible.all(1), 0, np.inf)
        ]
        entries = (
            np.array(switches)[:, None] * (np.arange(len(words)) > 0)[:, None]
            - np.r_[choice.log_priors, 0]
        )
        labels = cheapest_labels(costs, entries).tolist()
        runs = [list(run) for _, run in groupby(range(len(words)), labels.__getitem__)]
        return [
            Span(starts[run[0]], ends[run[-1]], choice.names[labels[run[0]]])
            for run in runs
            if labels[run[0]] < len(choice.names)
        ]


def check_confidence(min_confidence: float) -> None:
    if not 0 <= min_confidence <= 1:
        raise JaxlangError(f"the minimum confidence is {min_confidence}; it must be from 0 to 1")


@lru_cache(64)
def _choose(
    labels: tuple[str, ...], wanted: frozenset[str] | None, priors: tuple[tuple[str, float], ...]
) -> _Choice:
    weights = dict(priors)
    for name in sorted({*(wanted or ()), *weights} - {*labels}, key=str):
        raise JaxlangError(f"unknown language {name!r}; this model has {', '.join(labels)}")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise JaxlangError("a prior must be a number, 0 or more")
    names = [n for n in labels if (wanted is None or n in wanted) and weights.get(n, 1) > 0]
    if not names:
        raise JaxlangError("no language is left to choose from")
    log_priors = np.log([weights.get(name, 1.0) for name in names]).astype(np.float32)
    return _Choice(
        np.array([labels.index(name) for name in names]), names, log_priors - log_priors.max()
    )


def in_chunks(
    text: str | Iterable[str], characters: int = _CHUNK_CHARACTERS
) -> Iterator[list[str]]:
    """The texts in lists small enough for their arrays to stay near the cache."""
    chunk: list[str] = []
    size = 0
    for one in [text] if isinstance(text, str) else text:
        if not isinstance(one, str):
            raise TypeError(f"a text must be a str, not {type(one).__name__}")
        chunk.append(one)
        size += len(one) + 1
        if size > characters:
            if len(one) > MAX_TEXT:
                raise JaxlangError(f"a text is over the limit of {MAX_TEXT:,} characters")
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _probabilities(scores: np.ndarray) -> np.ndarray:
    """A softmax, which is all zero where every language is ruled out."""
    odds = np.exp(scores - scores.max(1, keepdims=True, initial=-1e30), dtype=np.float64)
    return odds / np.maximum(odds.sum(1, keepdims=True), 1)
