"""Choosing the script that a text is written in, when it holds several.

Writers of every script use Latin names and product words, and the reverse is rare. So a Latin word
counts for little, unless it is one of the common words that make a sentence.
"""

import numpy as np

from jaxlang.detector.scripts import HAN, LATIN, NUMBERS, UNLISTED

_LOG_FREQUENCIES = np.log([1e-4, 2e-3])
_LATIN_VOTES = np.array([0.25, 0.55, 1.15])  # Below, between and above those.
_WORD, _SYLLABLE, _LETTER = 1.8, 0.9, 0.2  # A lone letter is often a symbol, as π is.
_OPENING = 0.5  # More for another script than Latin, if the text starts in it.
_SYLLABIC = [HAN, NUMBERS["Hangul"]]
_UNSPACED = [NUMBERS[name] for name in ("Thai", "Lao", "Khmer", "Myanmar")]
_LETTERS_A_WORD = 5


def main_scripts(
    scripts: np.ndarray,
    lengths: np.ndarray,
    log_frequencies: np.ndarray,
    counts: np.ndarray,
    eligible: np.ndarray,
) -> np.ndarray:
    """The script with the most votes in each text.

    Args:
        scripts: Of the words of all the texts, end to end.
        lengths: Of those words.
        log_frequencies: Of each Latin word, in the likeliest language of its text's Latin words.
        counts: How many words each text has.
        eligible: For each script, whether it may be chosen.
    """
    votes = np.where(lengths > 1, _WORD, np.where(np.isin(scripts, _SYLLABIC), _SYLLABLE, _LETTER))
    words_within = np.maximum(lengths / _LETTERS_A_WORD, 1)
    votes *= np.where(np.isin(scripts, _UNSPACED), words_within, 1)
    firsts = counts.cumsum() - counts
    votes[firsts] += _OPENING * (votes[firsts] > _LETTER)
    votes = np.where(
        scripts == LATIN, _LATIN_VOTES[_LOG_FREQUENCIES.searchsorted(log_frequencies)], votes
    )
    cells = (np.arange(len(counts)) * (UNLISTED + 1)).repeat(counts) + scripts
    totals = np.bincount(cells, votes, len(counts) * (UNLISTED + 1)).reshape(len(counts), -1)
    return (totals * eligible).argmax(1)
