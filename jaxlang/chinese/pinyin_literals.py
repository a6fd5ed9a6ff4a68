"""The numbers and English words inside pinyin, which stay as they were typed."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice, pairwise

import regex

# In nats.
_ENGLISH = -7.0  # For leaving Chinese, on top of the word's own log-probability.
_CAPITALS, _SET_APART = 6.0, 3.0
_UNKNOWN_WORD, _UNKNOWN_LETTER = -9.0, -2.5
_UNKNOWN_SPELLING = -4.0
_DIGIT = math.log(0.1)

_RAREST = 740  # Centibels. Further down, wordfreq's list is mostly names and misspellings.
_COMMON = 5_000  # The words that show how English is spelt.
_SHORTEST, _LONGEST = 2, 20
_NUMBER = regex.compile(r"[0-9]+(?:[.,:][0-9]+)*")
_LETTERS = regex.compile("[A-Za-z]+")
_ACRONYM = regex.compile("[A-Z]+")


@cache
def _english() -> dict[str, float]:
    import wordfreq

    bands = wordfreq.get_frequency_list("en")[:_RAREST]
    return {word: -math.log(10) * i / 100 for i, band in enumerate(bands) for word in band}


@cache
def _letter_counts() -> tuple[Counter[str], Counter[tuple[str, str]]]:
    text = " ".join(islice(_english(), _COMMON))
    return Counter(text), Counter(pairwise(text))


def _spelling_log_prob(word: str) -> float:
    """By letter bigrams, which tell a rare word from a long run of initials."""
    letters, pairs = _letter_counts()
    return sum(math.log((pairs[a, b] + 0.5) / letters[a]) for a, b in pairwise(f" {word} "))


def _words(run: str, mixed_case: bool, set_apart: bool) -> Iterator[tuple[int, int, float]]:
    whole = 0, len(run)
    # A word that is not in the list must show where it starts.
    unlisted = {whole, *(match.span() for match in _ACRONYM.finditer(run) if mixed_case)}
    spans = (
        (start, end)
        for start in range(len(run))
        for end in range(start + _SHORTEST, min(start + _LONGEST, len(run)) + 1)
    )
    for start, end in dict.fromkeys(chain(sorted(unlisted), spans)):
        word = run[start:end]
        capitals = mixed_case and not word[:2].islower()
        log_prob = _english().get(word.lower(), -math.inf)
        if capitals:
            log_prob = max(log_prob, _UNKNOWN_WORD + _UNKNOWN_LETTER * len(word))
        elif (start, end) in unlisted:
            log_prob = max(log_prob, _UNKNOWN_SPELLING + _spelling_log_prob(word.lower()))
        if log_prob > -math.inf:
            signs = _CAPITALS * capitals + _SET_APART * (set_apart and (start, end) == whole)
            yield start, end, _ENGLISH + log_prob + signs


def find_literals(typed: str) -> Iterator[tuple[int, int, float]]:
    """The start, end and log-probability of each stretch that may be a number or a word."""
    for number in _NUMBER.finditer(typed):
        yield number.start(), number.end(), _DIGIT * (len(number[0]) + 1)
    runs = list(_LETTERS.finditer(typed))
    for run in runs:
        for start, end, log_prob in _words(run[0], not typed.isupper(), len(runs) > 1):
            yield run.start() + start, run.start() + end, log_prob
