"""What the detector knows of some words, before any of it is weighed."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxlang.data.scripts import HAN, word_scripts
from jaxlang.predict.lexicon import Lexicon


class Clues(NamedTuple):
    """Each has a row for each word. The first five have a column for each language."""

    possible: Any
    logits: Any
    frequency: Any
    in_dictionary: Any
    on_web: Any
    part_penalties: Any  # This and the next are what `Lexicon.longest_parts` gives.
    part_lengths: Any
    length: Any

    def unlisted(self) -> "Clues":
        nothing = np.zeros_like(self.frequency)
        return self._replace(frequency=nothing, in_dictionary=nothing, on_web=nothing)


def spelling_clues(
    words: Sequence[str],
    wait_for_logits: Callable[[], np.ndarray],
    users: np.ndarray,
    common: Lexicon | None,
) -> Clues:
    """The clues to words that are in no list. The network never saw Han characters."""
    scripts, nothing = word_scripts(words), np.zeros((len(words), users.shape[1]), np.float32)
    if common is None:
        parts = np.zeros((len(words), 2, users.shape[1]), np.uint8)
        part_lengths = np.zeros((len(words), 2), np.uint8)
    else:
        parts, part_lengths = common.longest_parts(words)
    logits = np.where((scripts == HAN)[:, None], nothing, wait_for_logits())
    lengths = np.fromiter(map(len, words), np.float32, len(words))
    return Clues(users[scripts], logits, nothing, nothing, nothing, parts, part_lengths, lengths)
