"""Scoring texts with a format 1 file."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import regex

from jaxlang.data.words.combine import MOST_PENALTY, OVERLAP
from jaxlang.data.words.scripts import scripts_of
from jaxlang.detector.code_point_table import CodePointTable
from jaxlang.detector.forks import check_not_forked
from jaxlang.detector.format_1.features import Features, longest_parts
from jaxlang.detector.format_1.lexicon import COMMON, IMPOSSIBLE, RARE, Lexicon, penalties_of
from jaxlang.detector.language_set import LanguageSet
from jaxlang.detector.lexicon import NAT
from jaxlang.detector.scores import Scores, WordCosts
from jaxlang.detector.scripts import HAN, NUMBERS, UNLISTED
from jaxlang.detector.strings import Strings
from jaxlang.detector.texts import shortened
from jaxlang.detector.tokeniser import Tokens, tokenise
from jaxlang.weights import ModelFile

if TYPE_CHECKING:
    from jaxlang.detector.network import WordNetwork

_RERANK_CHUNK = 1 << 14  # A word's features take over a kilobyte.
_KANA = NUMBERS["Hiragana"] + 1  # A script of its own here, under a number that is free.
_IS_HAN = CodePointTable(lambda c: 1 + bool(regex.match(r"\p{sc=Han}", c)), np.uint8)


class Format1Scorer:
    """The script narrows the languages, two lexicons have the known words, a reranker the rest."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file
        self._lexicons = [Lexicon.from_arrays(file.weights, name) for name in (COMMON, RARE)]
        self._possible = np.zeros((UNLISTED + 1, len(file.labels)), bool)
        for index, language in enumerate(file.labels):
            self._possible[[NUMBERS[name] for name in scripts_of(language)], index] = True
            self._possible[_KANA, index] = language == "ja"
        self._shared = self._possible & (self._possible.sum(1, keepdims=True) > 1)

    @cached_property
    def _network(self) -> "WordNetwork":
        from jaxlang.detector.network import WordNetwork

        return WordNetwork(self.file)

    def _spelling(self, words: Strings, possible: np.ndarray) -> np.ndarray:
        from jaxlang.detector.format_1.reranker import log_probs

        check_not_forked()
        parts = longest_parts(words, self._lexicons, possible.shape[1])
        logits, lengths = self._network.logits(words.tolist()), words.lengths.astype(np.float32)
        features = Features(possible, logits, *parts, lengths)
        return penalties_of(log_probs(self.file.weights, features), possible)

    def _costs(self, tokens: Tokens, allowed: LanguageSet) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties against its best allowed language, and which are impossible."""
        words, scripts = tokens.words, tokens.scripts
        is_kana = (scripts == HAN) & (_IS_HAN[words.points[words.starts]] == 1)
        scripts = np.where(is_kana, _KANA, scripts)
        penalties = np.zeros((len(words), len(self.file.labels)), np.uint8)
        (rows,) = self._shared.any(1)[scripts].nonzero()
        for lexicon in self._lexicons:
            found, known = lexicon.look_up(words[rows])
            # A row for another script means that the word only shares its hash with a known one.
            known &= self._shared[scripts[rows], found.argmin(1)]
            penalties[rows[known]], rows = found[known], rows[~known]
        rows = rows[scripts[rows] != HAN]
        for start in range(0, len(rows), _RERANK_CHUNK):
            some = rows[start : start + _RERANK_CHUNK]
            penalties[some] = self._spelling(words[some], self._possible[scripts[some]])
        impossible = ~self._possible[:, allowed.indices][scripts]
        penalties = np.where(impossible, IMPOSSIBLE, penalties[:, allowed.indices])
        return np.minimum(
            penalties - penalties.min(1, keepdims=True), MOST_PENALTY * NAT
        ), impossible

    def scores(self, texts: Sequence[str], allowed: LanguageSet) -> Iterator[Scores]:
        tokens = tokenise(shortened(texts))
        penalties, impossible = self._costs(tokens, allowed)
        scores = np.full((len(texts), len(allowed.names)), -np.inf, np.float32)
        if len(rows := tokens.counts.nonzero()[0]):
            starts = (tokens.counts.cumsum() - tokens.counts)[rows]
            scored_words = np.add.reduceat(~impossible.all(1), starts, dtype=np.int32)
            scale = np.maximum(scored_words, 1)[:, None] ** -OVERLAP / -NAT
            totals = np.add.reduceat(penalties, starts, dtype=np.int32) * scale
            scores[rows] = np.where(np.logical_and.reduceat(impossible, starts), -np.inf, totals)
        yield Scores.among(allowed, scores)

    def word_costs(self, text: str, allowed: LanguageSet) -> WordCosts:
        tokens = tokenise([text])
        penalties, impossible = self._costs(tokens, allowed)
        costs = np.where(impossible, np.inf, penalties / NAT)
        return WordCosts(tokens.typed.starts - 1, tokens.typed.ends - 1, costs)
