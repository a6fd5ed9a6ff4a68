"""From texts to a row of penalties for each of their words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import regex

from jaxlang.data.text import normalise_word
from jaxlang.detector.features import spelling_features
from jaxlang.detector.lexicon import COMMON, IMPOSSIBLE, RARE, Lexicon, penalties_of
from jaxlang.detector.scripts import HAN, script_mask, shared_script_mask, word_scripts
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import located_tokens, tokenise
from jaxlang.weights import ModelFile

if TYPE_CHECKING:
    from jaxlang.detector.network import WordNetwork
    from jaxlang.detector.reranker import Reranker

_RERANK_CHUNK = 1 << 14  # A word's features take over a kilobyte.


class NetworkScorer:
    """For any run of the word task. A word is what lies between spaces, as in its training."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file

    @cached_property
    def network(self) -> "WordNetwork":
        from jaxlang.detector.network import WordNetwork

        return WordNetwork(self.file)

    def located(self, text: str) -> Iterator[tuple[int, int, str]]:
        for piece in regex.finditer(r"\S+", text):
            if word := normalise_word(piece[0], self.file.config.data.strip_accents):
                yield piece.start(), piece.end(), word

    def tokenise(self, texts: Sequence[str]) -> tuple[Strings, np.ndarray]:
        return Strings.end_to_end([[word for _, _, word in self.located(text)] for text in texts])

    def penalties(self, words: Strings) -> np.ndarray:
        if not words:
            return np.empty((0, len(self.file.labels)), np.uint8)
        alphabet, listed = set(self.file.vocabulary.characters), words.tolist()
        readable = np.array([not alphabet.isdisjoint(word) for word in listed])
        return penalties_of(self.network.start(listed)(), readable[:, None])


class LexiconScorer(NetworkScorer):
    """The script narrows the languages, two lexicons have the known words, a reranker the rest."""

    def __init__(self, file: ModelFile) -> None:
        super().__init__(file)
        self.common = Lexicon.from_arrays(file.weights, COMMON)
        self.script_mask = script_mask(file.labels)
        self._script_penalties = np.where(self.script_mask, 0, IMPOSSIBLE).astype(np.uint8)
        self._shared = shared_script_mask(file.labels)
        self._needs_network = self._shared.any(1) & (np.arange(len(self._shared)) != HAN)

    @cached_property
    def rare(self) -> Lexicon:
        return Lexicon.from_arrays(self.file.weights, RARE)

    @cached_property
    def reranker(self) -> "Reranker":
        from jaxlang.detector.reranker import Reranker

        return Reranker.from_arrays(self.file.weights)

    def located(self, text: str) -> Iterator[tuple[int, int, str]]:
        return located_tokens(text)

    def tokenise(self, texts: Sequence[str]) -> tuple[Strings, np.ndarray]:
        return tokenise(texts)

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


def has_lexicons(file: ModelFile) -> bool:
    return f"{COMMON}.rows" in file.weights


def load_scorer(file: ModelFile) -> NetworkScorer:
    return LexiconScorer(file) if has_lexicons(file) else NetworkScorer(file)
