"""From texts to a classifier's tokens. Training, `eval`, the predictors and export share this."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from jaxlang.config import WordData
from jaxlang.data.text import normalise_text, normalise_word
from jaxlang.data.vocabulary import SPECIAL_TOKENS, Vocabulary


def normalise(text: str, data: WordData) -> str:
    """`text` in the normal form that `data.keep` chooses."""
    rule = normalise_text if data.keep == "all" else normalise_word
    return rule(text, data.strip_accents)


@dataclass(frozen=True)
class Tokeniser:
    """Encodes texts by the rules that a classifier was trained with.

    Attributes:
        vocabulary: The model's.
        data: Its config's data section.

    >>> Tokeniser(Vocabulary("a1 "), WordData(keep="all", max_length=4)).encode(["A 1"])
    (array([[2, 5, 7, 6, 3, 0]], dtype=int32), array([1]))
    """

    vocabulary: Vocabulary
    data: WordData

    @property
    def splits_words(self) -> bool:
        """Whether the model was trained on single words, and so reads a text a word at a time."""
        if self.data.keep == "all":
            return " " not in self.vocabulary.characters
        return not self.data.path  # A file's texts were read whole, with their spaces dropped.

    def encode(self, texts: Sequence[str]) -> tuple[NDArray[np.int32], NDArray[np.intp]]:
        """Encodes texts as they were typed.

        Returns:
            Tokens of shape [rows, max_length + 2], and how many of the rows each text has. That is
            one, or one for each word if `splits_words`. A row with no known character is left out.
        """
        split = str.split if self.splits_words else lambda text: [text]
        pieces = list(map(split, texts))
        normal = [normalise(piece, self.data) for own in pieces for piece in own]
        tokens = self.vocabulary.encode_words(normal, self.data.length)
        owners = np.repeat(np.arange(len(texts)), np.fromiter(map(len, pieces), np.intp))
        readable = (tokens >= SPECIAL_TOKENS).any(1)
        return tokens[readable], np.bincount(owners[readable], minlength=len(texts))
