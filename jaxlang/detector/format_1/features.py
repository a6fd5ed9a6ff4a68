"""The features of words that the reranker reads."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxlang.detector.format_1.lexicon import Lexicon
from jaxlang.detector.strings import Strings

_PART_LENGTHS = np.arange(16, 2, -1)


class Features(NamedTuple):
    """Each has a row for each word. The first two have a column for each language."""

    possible: Any  # Whether the language is written in the word's script.
    logits: Any  # The network's.
    part_penalties: Any  # This and the next are what `longest_parts` gives.
    part_lengths: Any
    length: Any


def longest_parts(
    words: Strings, lexicons: Sequence[Lexicon], languages: int
) -> tuple[np.ndarray, np.ndarray]:
    """The penalties and lengths of the longest known words that start and that end each word.

    They are the stem of an inflected form, or the two ends of a compound. Length 0 is none.
    """
    penalties = np.zeros((len(words), 2, languages), np.uint8)
    lengths = np.zeros((len(words), 2), np.uint8)
    rows, columns = (words.lengths[:, None] > _PART_LENGTHS).nonzero()
    tried, sizes = words[rows], _PART_LENGTHS[columns]
    for side, starts in enumerate((tried.starts, tried.ends - sizes)):
        keys = Strings(words.points, starts, starts + sizes).keys()
        for lexicon in lexicons:
            positions, known = lexicon.find(keys)
            (hits,) = (known & (sizes > lengths[rows, side])).nonzero()
            best = hits[np.diff(rows[hits], prepend=-1) > 0]  # A word's longest try comes first.
            lengths[rows[best], side] = sizes[best]
            penalties[rows[best], side] = lexicon.penalties(positions[best])
    return penalties, lengths
