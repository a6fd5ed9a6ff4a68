"""Filling blanks, suggesting input and correcting typos in Chinese text."""

# A str is also an iterable of str; the first overload is the one that applies.
# mypy: disable-error-code="overload-overlap"

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import overload

import numpy as np
import regex

from jaxlang import pretrained
from jaxlang.arguments import check_probability, check_range, in_chunks
from jaxlang.chinese import mixture, typo_reranker
from jaxlang.chinese.alignment import TypedText, encode_texts
from jaxlang.chinese.decode import spellings
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.protection import is_protected
from jaxlang.chinese.typo_candidates import find_candidates
from jaxlang.data.corpus.normalise import HAN, is_han
from jaxlang.data.vocabulary import BLANK, SPECIAL_TOKENS, START
from jaxlang.errors import JaxlangError
from jaxlang.predictions import Candidate, Typo
from jaxlang.weights import ModelFile

SHIPPED = pretrained.SHIPPED["chinese"]
MAX_CANDIDATES, MAX_PHRASE, MAX_BLANKS = 100, 16, 1_000
_BLANK = regex.compile("_")
_CHUNK_CHARACTERS = 1 << 14
_DIGITS = 4


class CharPredictor:
    """Each method takes one text, or many and then gives a list.

    >>> chinese = CharPredictor.load()
    >>> chinese.fill("我们明天去图_馆看书")[0][0].value, chinese.correct("他很高心。")
    ('书', '他很高兴。')
    """

    def __init__(self, file: ModelFile) -> None:
        if not file.config.is_chinese:
            raise JaxlangError("this model labels words, and does not predict Chinese characters")
        self._parts = Parts(file)
        self.threshold = typo_reranker.default_threshold(self._parts)

    @classmethod
    def load(cls, source: str | os.PathLike[str] = SHIPPED) -> "CharPredictor":
        """Open a Chinese model.

        Args:
            source: A run folder, a model file, or "chinese" for the shipped model (the default).
        """
        return cls(ModelFile.load(pretrained.model_path(source)))

    @overload
    def fill(self, text: str, top_k: int = 5) -> list[list[Candidate]]: ...
    @overload
    def fill(self, text: Iterable[str], top_k: int = 5) -> list[list[list[Candidate]]]: ...
    def fill(
        self, text: str | Iterable[str], top_k: int = 5
    ) -> list[list[Candidate]] | list[list[list[Candidate]]]:
        """Suggest characters for each `_`, given the first choices for the blanks before it.

        Args:
            text: A text with blanks, or several texts.
            top_k: How many candidates to give for a blank.

        Returns:
            For each blank, its candidates, likeliest first.
        """
        check_range("top_k", top_k, MAX_CANDIDATES)
        answers = [answer for texts in _typed(text) for answer in self._fill(texts, top_k)]
        return answers[0] if isinstance(text, str) else answers

    @overload
    def complete(
        self, text: str, top_k: int = 5, pinyin: str | None = None, max_length: int = 4
    ) -> list[Candidate]: ...
    @overload
    def complete(
        self, text: Iterable[str], top_k: int = 5, pinyin: str | None = None, max_length: int = 4
    ) -> list[list[Candidate]]: ...
    def complete(
        self,
        text: str | Iterable[str],
        top_k: int = 5,
        pinyin: str | None = None,
        max_length: int = 4,
    ) -> list[Candidate] | list[list[Candidate]]:
        """Suggest what comes next.

        Args:
            text: The text so far, or several texts.
            top_k: How many candidates to give.
            pinyin: If given, the candidates are the characters that spell it.
            max_length: The most characters in a candidate, without `pinyin`.

        Returns:
            The candidates, likeliest first.
        """
        check_range("top_k", top_k, MAX_CANDIDATES)
        check_range("max_length", max_length, MAX_PHRASE)
        answers = []
        for texts in _typed(text):
            contexts = list(map(self._context, texts))
            if pinyin and pinyin.strip():
                found = [spellings(self._parts, context, pinyin, top_k) for context in contexts]
            else:
                found = mixture.continuations(self._parts, contexts, top_k, max_length, self._han)
            for one, phrases in zip(texts, found, strict=True):
                answers.append(self._candidates(one, len(one.typed), phrases))
        return answers[0] if isinstance(text, str) else answers

    @overload
    def check(
        self, text: str, threshold: float | None = None, protected: Iterable[str] = ()
    ) -> list[Typo]: ...
    @overload
    def check(
        self, text: Iterable[str], threshold: float | None = None, protected: Iterable[str] = ()
    ) -> list[list[Typo]]: ...
    def check(
        self,
        text: str | Iterable[str],
        threshold: float | None = None,
        protected: Iterable[str] = (),
    ) -> list[Typo] | list[list[Typo]]:
        """Find typos.

        Args:
            text: A document, or several documents.
            threshold: The least probability to report. The default is `self.threshold`.
            protected: Words to leave alone, in either script.

        Returns:
            The typos in order, with offsets into the text as given. They do not overlap.
        """
        threshold = self.threshold if threshold is None else threshold
        check_probability("the threshold", threshold)
        words = (protected,) if isinstance(protected, str) else tuple(protected)
        answers = [
            found for texts in _typed(text) for found in self._check(texts, threshold, words)
        ]
        return answers[0] if isinstance(text, str) else answers

    @overload
    def correct(
        self, text: str, threshold: float | None = None, protected: Iterable[str] = ()
    ) -> str: ...
    @overload
    def correct(
        self, text: Iterable[str], threshold: float | None = None, protected: Iterable[str] = ()
    ) -> list[str]: ...
    def correct(
        self,
        text: str | Iterable[str],
        threshold: float | None = None,
        protected: Iterable[str] = (),
    ) -> str | list[str]:
        """Apply each of `check`'s suggestions. The arguments are those of `check`.

        Returns:
            The corrected text. All else in it is unchanged.
        """
        texts = [text] if isinstance(text, str) else list(text)
        corrected = list(map(apply_typos, texts, self.check(texts, threshold, protected)))
        return corrected[0] if isinstance(text, str) else corrected

    @cached_property
    def _han(self) -> np.ndarray:
        return np.pad(is_han(self._parts.vocabulary.characters), (SPECIAL_TOKENS, 0))

    def _candidates(
        self, text: TypedText, start: int, found: Iterable[tuple[np.ndarray, float]]
    ) -> list[Candidate]:
        merged: dict[str, float] = {}  # Two simplified forms may have one traditional form.
        for tokens, prob in found:
            value = text.as_typed(self._parts.spell(tokens), start)
            merged[value] = merged.get(value, 0) + prob
        ranked = sorted(merged.items(), key=lambda item: -item[1])
        return [Candidate(value, _rounded(prob)) for value, prob in ranked]

    def _fill(self, texts: list[TypedText], top_k: int) -> list[list[list[Candidate]]]:
        if any(text.normal.count("_") > MAX_BLANKS for text in texts):
            raise JaxlangError(f"a text is over the limit of {MAX_BLANKS:,} blanks")
        answers: list[list[list[Candidate]]] = [[] for _ in texts]
        for stream in encode_texts(texts, _BLANK, self._parts.vocabulary):
            stream.tokens[[match.start() for match in _BLANK.finditer(stream.text)]] = BLANK
            filled = mixture.fill_blanks(self._parts, stream.tokens, stream.bounds, top_k)
            for position, (tokens, probs) in sorted(filled.items()):
                owner, offset = stream.origin(position)
                found = zip(tokens[:, None], probs.tolist(), strict=True)
                answers[owner].append(self._candidates(texts[owner], offset, found))
        return answers

    def _context(self, text: TypedText) -> np.ndarray:
        """The tokens of the last line, as far back as the network reads."""
        line = regex.sub(" +", " ", text.normal.rpartition("\n")[2]).lstrip()
        window = self._parts.file.config.data.window
        return np.r_[START, self._parts.vocabulary.encode(line[-window:])][-window:]

    def _check(
        self, texts: list[TypedText], threshold: float, protected: tuple[str, ...]
    ) -> list[list[Typo]]:
        answers: list[list[Typo]] = [[] for _ in texts]
        for stream in encode_texts(texts, HAN, self._parts.vocabulary):
            proposed = find_candidates(self._parts, stream.tokens, stream.bounds)
            positions, tokens, probs = typo_reranker.find_typos(self._parts, proposed)
            for i in np.flatnonzero(probs >= threshold):
                owner, start = stream.origin(positions[i])
                text = texts[owner]
                suggestion = text.as_typed(self._parts.spell(tokens[i, None]), start)
                if suggestion != text.typed[start] and not is_protected(text, start, protected):
                    typo = Typo(start, start + 1, text.typed[start], suggestion, _rounded(probs[i]))
                    answers[owner].append(typo)
        return answers


def apply_typos(text: str, typos: Iterable[Typo]) -> str:
    pieces, done = [], 0
    for typo in typos:
        pieces += [text[done : typo.start], typo.suggestion]
        done = typo.end
    return "".join([*pieces, text[done:]])


def _typed(text: str | Iterable[str]) -> Iterator[list[TypedText]]:
    return (list(map(TypedText, chunk)) for chunk in in_chunks(text, _CHUNK_CHARACTERS))


def _rounded(probability: float) -> float:
    return float(f"{probability:.{_DIGITS}g}")
