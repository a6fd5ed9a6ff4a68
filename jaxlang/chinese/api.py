"""Filling blanks, suggesting input and correcting typos in Chinese text."""

# A str is also an iterable of str; the first overload is the one that applies.
# mypy: disable-error-code="overload-overlap"

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import overload

import numpy as np
import regex

from jaxlang import pretrained
from jaxlang.arguments import check_probability, check_range, in_chunks
from jaxlang.chinese import mixture
from jaxlang.chinese.alignment import TypedText, encode_texts
from jaxlang.chinese.bert_checkpoint import DEFAULT_BERT, Checkpoint, open_checkpoint
from jaxlang.chinese.checker import Options, find_typos
from jaxlang.chinese.decode import spellings
from jaxlang.chinese.documents.formats import check_format
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.replacements import Replacements
from jaxlang.chinese.typo_reranker import default_threshold
from jaxlang.data.vocabulary import BLANK, START
from jaxlang.errors import JaxlangError
from jaxlang.predictions import Candidate, Typo
from jaxlang.weights import ModelFile

SHIPPED = pretrained.SHIPPED["chinese"]
LARGE = "large"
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

    def __init__(self, file: ModelFile, bert: Checkpoint | None = None) -> None:
        if not file.config.is_chinese:
            raise JaxlangError("this model labels words, and does not predict Chinese characters")
        self._parts = Parts(file, bert)
        self.threshold = default_threshold(file.weights)

    @classmethod
    def load(
        cls, source: str | os.PathLike[str] = SHIPPED, bert: str | os.PathLike[str] | None = None
    ) -> "CharPredictor":
        """Open a Chinese model.

        Args:
            source: `"chinese"` for the shipped model, which is the default; `"large"` for that
                model with BERT, which is downloaded on first use; a run folder; or a model file.
            bert: A folder with a BERT masked language model, to use with `source`.

        Returns:
            The predictor. It reads each part of the model when a call first needs it. BERT's
            download and reading are reported as `jaxlang.progress` records.
        """
        if source == LARGE:
            source, bert = SHIPPED, bert or DEFAULT_BERT
        path = pretrained.model_path(source)
        return cls(ModelFile.load(path), None if bert is None else open_checkpoint(bert))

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
        answers = [answer for texts in self._typed(text) for answer in self._fill(texts, top_k)]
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
            pinyin: If given, the candidates are the characters that it may stand for. It may
                hold initials, slips, punctuation, numbers and English words.
            max_length: The most characters in a candidate, without `pinyin`.

        Returns:
            The candidates, likeliest first.
        """
        check_range("top_k", top_k, MAX_CANDIDATES)
        check_range("max_length", max_length, MAX_PHRASE)
        answers = []
        for texts in self._typed(text):
            contexts = list(map(self._context, texts))
            if pinyin and pinyin.strip():
                found = [spellings(self._parts, context, pinyin, top_k) for context in contexts]
            else:
                found = mixture.continuations(
                    self._parts, contexts, top_k, max_length, self._parts.is_han
                )
            for one, phrases in zip(texts, found, strict=True):
                answers.append(self._candidates(one, len(one.typed), phrases))
        return answers[0] if isinstance(text, str) else answers

    @overload
    def check(
        self,
        text: str,
        threshold: float | None = None,
        protected: Iterable[str] = (),
        *,
        format: str = "text",
        replacements: Mapping[str, str] | None = None,
    ) -> list[Typo]: ...
    @overload
    def check(
        self,
        text: Iterable[str],
        threshold: float | None = None,
        protected: Iterable[str] = (),
        *,
        format: str = "text",
        replacements: Mapping[str, str] | None = None,
    ) -> list[list[Typo]]: ...
    def check(
        self,
        text: str | Iterable[str],
        threshold: float | None = None,
        protected: Iterable[str] = (),
        *,
        format: str = "text",
        replacements: Mapping[str, str] | None = None,
    ) -> list[Typo] | list[list[Typo]]:
        """Find typos.

        Args:
            text: A document, or several documents.
            threshold: The least probability to report. The default is `self.threshold`.
            protected: Words to leave alone, in either script.
            format: `"text"`, `"markdown"`, `"srt"` or `"html"`. Only the prose is checked.
            replacements: The right form of each wrong one, to report wherever it stands.

        Returns:
            The typos in order, with offsets into the text as given. They do not overlap.
        """
        threshold = self.threshold if threshold is None else threshold
        check_probability("the threshold", threshold)
        check_format(format)
        words = (protected,) if isinstance(protected, str) else tuple(protected)
        options = Options(threshold, words, format, Replacements(replacements or {}))
        answers = [
            [typo._replace(probability=_rounded(typo.probability)) for typo in typos]
            for documents in in_chunks(text, _CHUNK_CHARACTERS)
            for typos in find_typos(self._parts, documents, options)
        ]
        return answers[0] if isinstance(text, str) else answers

    @overload
    def correct(
        self,
        text: str,
        threshold: float | None = None,
        protected: Iterable[str] = (),
        *,
        format: str = "text",
        replacements: Mapping[str, str] | None = None,
    ) -> str: ...
    @overload
    def correct(
        self,
        text: Iterable[str],
        threshold: float | None = None,
        protected: Iterable[str] = (),
        *,
        format: str = "text",
        replacements: Mapping[str, str] | None = None,
    ) -> list[str]: ...
    def correct(
        self,
        text: str | Iterable[str],
        threshold: float | None = None,
        protected: Iterable[str] = (),
        *,
        format: str = "text",
        replacements: Mapping[str, str] | None = None,
    ) -> str | list[str]:
        """Apply each of `check`'s suggestions. The arguments are those of `check`.

        Returns:
            The corrected text. All else in it is unchanged.
        """
        texts = [text] if isinstance(text, str) else list(text)
        typos = self.check(texts, threshold, protected, format=format, replacements=replacements)
        corrected = list(map(apply_typos, texts, typos))
        return corrected[0] if isinstance(text, str) else corrected

    def _typed(self, text: str | Iterable[str]) -> Iterator[list[TypedText]]:
        for chunk in in_chunks(text, _CHUNK_CHARACTERS):
            yield [TypedText(one, self._parts.vocabulary) for one in chunk]

    def _candidates(
        self, text: TypedText, start: int, found: Iterable[tuple[np.ndarray, float]]
    ) -> list[Candidate]:
        merged: dict[str, float] = {}  # Two simplified forms may have one traditional form.
        for tokens, prob in found:
            value = text.as_typed(self._parts.spell(tokens), start, start + 1)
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


def apply_typos(text: str, typos: Iterable[Typo]) -> str:
    """`text` with each of `typos`, which are in order, replaced by its suggestion."""
    pieces, done = [], 0
    for typo in typos:
        pieces += [text[done : typo.start], typo.suggestion]
        done = typo.end
    return "".join([*pieces, text[done:]])


def _rounded(probability: float) -> float:
    return float(f"{probability:.{_DIGITS}g}")
