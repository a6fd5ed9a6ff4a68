"""Characters to token ids."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

PAD, UNK, START, END, BLANK = range(5)
SPECIAL_TOKENS = 5
CODE_POINTS = sys.maxunicode + 1


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def zipf_weights(size: int) -> np.ndarray:
    """Relative frequencies by rank, from Zipf's law: a first guess for characters in rank order."""
    return (np.arange(size) + 50.0) ** -1.5


@dataclass(frozen=True)
class Vocabulary:
    """Numbers characters. Tokens 0 to 4 are PAD, UNK, START, END and BLANK; `len` counts them.

    Attributes:
        characters: The characters of tokens 5 and up, most frequent first.

    >>> Vocabulary("ab").encode_words(["ba", "z"], max_length=3)
    array([[2, 6, 5, 3, 0],
           [2, 1, 3, 0, 0]], dtype=int32)
    """

    characters: str

    @classmethod
    def from_counts(cls, counts: np.ndarray, min_count: int, limit: int = 0) -> "Vocabulary":
        """The vocabulary of the commonest characters.

        Args:
            counts: How often each code point occurs.
            min_count: The fewest occurrences that earn a token.
            limit: The most characters to keep, or 0 for no limit.
        """
        frequent = np.flatnonzero(counts >= min_count)
        ranked = frequent[np.argsort(-counts[frequent], kind="stable")]
        return cls("".join(map(chr, ranked[: limit or None])))

    @classmethod
    def from_words(cls, words: Sequence[str], min_count: int = 5) -> "Vocabulary":
        """The vocabulary of the characters that occur `min_count` times in normalised `words`."""
        return cls.from_counts(np.bincount(code_points("".join(words))), min_count)

    def extended(self, other: "Vocabulary") -> "Vocabulary":
        """These characters with the same tokens, then those that only `other` has."""
        return Vocabulary("".join(dict.fromkeys(self.characters + other.characters)))

    def __len__(self) -> int:
        return SPECIAL_TOKENS + len(self.characters)

    @cached_property
    def token_of(self) -> NDArray[np.int32]:
        """Each code point's token."""
        tokens = np.full(CODE_POINTS, UNK, np.int32)
        tokens[code_points(self.characters)] = np.arange(SPECIAL_TOKENS, len(self))
        return tokens

    def encode(self, text: str) -> NDArray[np.int32]:
        """A token for each character of the normalised `text`; UNK for one that has none."""
        return self.token_of[code_points(text)]

    def encode_words(self, words: Sequence[str], max_length: int = 20) -> NDArray[np.int32]:
        """Encodes a batch for a classifier.

        Args:
            words: Normalised words.
            max_length: How many characters of each to keep.

        Returns:
            Tokens of shape [words, max_length + 2]: START, the characters, END, then PAD.
        """
        cut = [word[:max_length] for word in words]
        lengths = np.fromiter(map(len, cut), np.int32, len(cut))
        tokens = np.full((len(cut), max_length + 2), PAD, np.int32)
        tokens[:, 0] = START
        tokens[:, 1:-1][np.arange(max_length) < lengths[:, None]] = self.encode("".join(cut))
        tokens[np.arange(len(cut)), lengths + 1] = END
        return tokens


NO_CHARACTERS = Vocabulary("")
