"""wordfreq's lists, cleared of the entries that would teach a wrong label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex
import wordfreq

from jaxlang.data.text import normalise_word
from jaxlang.data.words.scripts import scripts_of
from jaxlang.errors import JaxlangError

FOREIGN_RATIO = 4
INTERNATIONAL_LISTS = 6
_SAMPLE_TOKENS = 200_000


class Entries(NamedTuple):
    """One item for each word of each list. `spellings` are as listed, `words` normalised."""

    spellings: np.ndarray
    words: np.ndarray
    languages: np.ndarray
    frequencies: np.ndarray

    def where(self, keep: np.ndarray) -> "Entries":
        return Entries(*(column[keep] for column in self))


def read_list(language: str, size: str = "small") -> dict[str, float]:
    """Frequencies of the entries that are words in the language's own script."""
    letters = "".join(rf"\p{{scx={script}}}" for script in scripts_of(language))
    is_word = regex.compile(rf"[[{letters}]&&[\p{{L}}\p{{M}}]]+", regex.V1).fullmatch
    bands = frequency_bands(language, size)
    return {word: frequency for frequency, band in bands for word in filter(is_word, band)}


def frequency_bands(language: str, size: str) -> list[tuple[float, list[str]]]:
    """wordfreq's entries, as they stand, grouped by frequency."""
    available = wordfreq.available_languages(size)
    if language not in available:
        known = " ".join(sorted(available))
        raise JaxlangError(f"wordfreq has no list for {language!r}; it has {known}")
    bands = enumerate(wordfreq.read_cBpack(available[language]))
    return [(wordfreq.cB_to_freq(-centibels), band) for centibels, band in bands if band]


def native_words(languages: Sequence[str]) -> Entries:
    """The words of each language's list that belong to that language.

    The small lists serve for every language, since they all stop at one use in a million words.
    An entry is dropped as foreign when another list has it `FOREIGN_RATIO` times as often. It
    is dropped as a name or an international word when `INTERNATIONAL_LISTS` lists are within
    that ratio of the top one.
    """
    # English is the main source of foreign words, so it is consulted even when not wanted.
    lists = [read_list(language) for language in dict.fromkeys([*languages, "en"])]
    spellings = [word for entries in lists for word in entries]
    frequencies = np.array([frequency for entries in lists for frequency in entries.values()])
    owners = np.repeat(np.arange(len(lists)), [len(entries) for entries in lists])
    words = [normalise_word(word) for word in spellings]

    ids = number_strings(words)
    highest = np.zeros(ids.max() + 1)
    np.maximum.at(highest, ids, frequencies)
    is_native = frequencies * FOREIGN_RATIO > highest[ids]
    native_in = np.bincount(ids, is_native)[ids]
    entries = Entries(np.array(spellings, object), np.array(words, object), owners, frequencies)
    return entries.where(is_native & (native_in < INTERNATIONAL_LISTS) & (owners < len(languages)))


def occurrence_probability(frequencies: np.ndarray) -> np.ndarray:
    """The probability that a word occurs in a text of `_SAMPLE_TOKENS` words.

    Words drawn with this weight are like the distinct words of real text.
    """
    return -np.expm1(-frequencies * _SAMPLE_TOKENS)


def number_strings(strings: Sequence[str]) -> np.ndarray:
    """Equal strings get equal numbers, counted from 0."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(string, len(numbers)) for string in strings])
