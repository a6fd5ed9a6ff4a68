"""The features of words that the reranker reads."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxlang.detector.lexicon import Lexicon
from jaxlang.detector.scripts import HAN, word_scripts
from jaxlang.detector.strings import Strings

_PART_LENGTHS = np.arange(16, 2, -1)


class Features(NamedTuple):
    """Each has a row for each word. The first five have a column for each language."""

    possible: Any  # Whether the language is written in the word's script.
    logits: Any  # The network's.
    frequency: Any  # In wordfreq's list.
    in_dictionary: Any  # This and the next are from 0 to 1: how closely an entry matches.
    on_web: Any
    part_penalties: Any  # This and the next are what `longest_parts` gives.
    part_lengths: Any
    length: Any

    def without_lists(self) -> "Features":
        """As if no list held the words."""
        nothing = np.zeros_like(self.frequency)
        return self._replace(frequency=nothing, in_dictionary=nothing, on_web=nothing)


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
    for side, parts in enumerate((tried.first(sizes), tried.last(sizes))):
        keys = parts.keys()
        for lexicon in lexicons:
            positions, known = lexicon.find(keys)
            (hits,) = (known & (sizes > lengths[rows, side])).nonzero()
            best = hits[np.diff(rows[hits], prepend=-1) > 0]  # A word's longest try comes first.
            lengths[rows[best], side] = sizes[best]
            penalties[rows[best], side] = lexicon.penalties(positions[best])
    return penalties, lengths


def spelling_features(
    words: Strings,
    wait_for_logits: Callable[[], np.ndarray],
    script_mask: np.ndarray,
    lexicons: Sequence[Lexicon],
) -> Features:
    """The features of words that are in no list. The network never saw Han characters."""
    scripts, nothing = word_scripts(words), np.zeros((len(words), script_mask.shape[1]), np.float32)
    parts, part_lengths = longest_parts(words, lexicons, script_mask.shape[1])
    logits = np.where((scripts == HAN)[:, None], nothing, wait_for_logits())
    lengths = words.lengths.astype(np.float32)
    return Features(
        script_mask[scripts], logits, nothing, nothing, nothing, parts, part_lengths, lengths
    )
