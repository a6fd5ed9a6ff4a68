"""The ways in which people type a syllable, and the log-probability of each."""

from collections.abc import Iterable, Iterator
from itertools import product
from string import ascii_lowercase

import regex

Table = dict[str, dict[str, float]]  # From letters to syllables, each with a log-probability.

# In nats, against the exact spelling.
_FUZZY, SWAPPED = -5.0, -7.5
_MISSING, _NEIGHBOUR, _DOUBLED, _EXTRA = -8.0, -9.0, -8.0, -10.0

_SYLLABLE = regex.compile("([zcs]h|[^aeiouv]?)(.*)")
_FUZZY_PAIRS = "z-zh c-ch s-sh n-l in-ing en-eng an-ang ian-iang uan-uang".split()
_PARTNER = {a: b for pair in _FUZZY_PAIRS for a, b in (pair.split("-"), pair.split("-")[::-1])}
_KEYS = {
    key: (row, column + row / 2)
    for row, keys in enumerate(["qwertyuiop", "asdfghjkl", "zxcvbnm"])
    for column, key in enumerate(keys)
}
NEIGHBOURS = {
    key: [k for k, (y, x) in _KEYS.items() if k != key and max(abs(y - row), abs(x - column)) <= 1]
    for key, (row, column) in _KEYS.items()
}


def _exact(syllable: str) -> set[str]:
    """The syllable, and its other accepted spelling if it has an ü.

    >>> sorted(_exact("lve")), sorted(_exact("ju"))
    (['lue', 'lve'], ['ju', 'jv'])
    """
    return {syllable, regex.sub("(?<=^[jqxy])u", "v", syllable), syllable.replace("ve", "ue")}


def _fuzzy(spelling: str) -> Iterator[tuple[str, float]]:
    parts = _SYLLABLE.findall(spelling)[0]
    for typed in product(*({part, _PARTNER.get(part, part)} for part in parts)):
        yield "".join(typed), _FUZZY * sum(a != b for a, b in zip(typed, parts, strict=True))


def _slips(spelling: str) -> Iterator[tuple[str, float]]:
    for i, letter in enumerate(spelling):
        before, after = spelling[:i], spelling[i + 1 :]
        yield before + after, _MISSING
        yield before + after[:1] + letter + after[1:], SWAPPED
        yield before + 2 * letter + after, _DOUBLED
        yield from ((before + key + after, _NEIGHBOUR) for key in NEIGHBOURS[letter])
    for i, key in product(range(len(spelling) + 1), ascii_lowercase):
        yield spelling[:i] + key + spelling[i:], _EXTRA


def spelling_tables(syllables: Iterable[str]) -> dict[str, Table]:
    """The "exact", "misspelt" and "begun" spellings of the syllables.

    >>> tables = spelling_tables(["zhong", "zong"])
    >>> [list(tables[kind]["zong"]) for kind in ("exact", "misspelt")], list(tables["begun"]["zh"])
    ([['zong'], ['zhong']], ['zhong'])
    """
    tables: dict[str, Table] = {"exact": {}, "misspelt": {}, "begun": {}}
    for syllable in syllables:
        for spelling in (exact := _exact(syllable)):
            tables["exact"][spelling] = {syllable: 0.0}
            for length in range(1, len(spelling)):
                tables["begun"].setdefault(spelling[:length], {})[syllable] = 0.0
            for typed, log_prob in (*_fuzzy(spelling), *_slips(spelling)):
                if typed not in exact:
                    row = tables["misspelt"].setdefault(typed, {})
                    row[syllable] = max(log_prob, row.get(syllable, log_prob))
    return tables
