"""From texts to a row of penalties for each of their words."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import regex

from jaxlang.data.scripts import HAN, contenders, script_users, word_scripts
from jaxlang.data.text import normalise_word
from jaxlang.data.tokens import located_tokens, tokenise
from jaxlang.predict.lexicon import IMPOSSIBLE, Lexicon, penalties_of
from jaxlang.weights import ModelFile

if TYPE_CHECKING:
    from jaxlang.predict.network import WordNetwork


class NetworkEvidence:
    """For any run of the word task. A word is what lies between spaces, as in its training."""

    def __init__(self, file: ModelFile) -> None:
        self.file = file

    @cached_property
    def network(self) -> "WordNetwork":
        from jaxlang.predict.network import WordNetwork

        return WordNetwork(self.file)

    def located(self, text: str) -> Iterator[tuple[int, int, str]]:
        for piece in regex.finditer(r"\S+", text):
            if word := normalise_word(piece[0], self.file.config.data.strip_accents):
                yield piece.start(), piece.end(), word

    def tokenise(self, texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
        each = [[word for _, _, word in self.located(text)] for text in texts]
        return [word for words in each for word in words], np.array(list(map(len, each)))

    def penalties(self, words: Sequence[str]) -> np.ndarray:
        if not words:
            return np.empty((0, len(self.file.labels)), np.uint8)
        alphabet = set(self.file.vocabulary.characters)
        readable = np.array([not alphabet.isdisjoint(word) for word in words])
        return penalties_of(self.network.logits(words), readable[:, None])


class LexiconEvidence(NetworkEvidence):
    """The script narrows the languages, the lexicon has the known words, the network the rest."""

    def __init__(self, file: ModelFile, lexicon: Lexicon) -> None:
        super().__init__(file)
        self.lexicon, self.users = lexicon, script_users(file.labels)
        self.by_script = np.where(self.users, 0, IMPOSSIBLE).astype(np.uint8)
        self.contenders = contenders(self.users)

    def located(self, text: str) -> Iterator[tuple[int, int, str]]:
        return located_tokens(text)

    def tokenise(self, texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
        return tokenise(texts)

    def without_network(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each word's penalties and script, and whether the network should have a say."""
        penalties, known = self.lexicon.look_up(words)
        scripts = word_scripts(words)
        # A row for another script means that the word only shares its hash with a known one.
        unknown = ~(known & self.contenders[scripts, penalties.argmin(1)])
        if unknown.any():
            penalties[unknown] = self.by_script[scripts[unknown]]
            unknown &= self.contenders[scripts].any(1) & (scripts != HAN)
        return penalties, scripts, unknown

    def penalties(self, words: Sequence[str]) -> np.ndarray:
        penalties, scripts, unknown = self.without_network(words)
        (new,) = unknown.nonzero()
        if len(new):
            logits = self.network.logits([words[row] for row in new.tolist()])
            scores = logits * self.file.weights["unknown.scale"] + self.file.weights["unknown.bias"]
            penalties[new] = penalties_of(scores, self.users[scripts[new]])
        return penalties


def evidence_from(file: ModelFile) -> NetworkEvidence:
    lexicon = Lexicon.from_arrays(file.weights)
    return NetworkEvidence(file) if lexicon is None else LexiconEvidence(file, lexicon)
