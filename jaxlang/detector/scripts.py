"""Scripts as the detector numbers them, and the script of a letter."""

from collections.abc import Sequence

import numpy as np
import regex

from jaxlang.data.words.scripts import SCRIPTS, scripts_of

NO_SCRIPT = 0
NUMBERS = {name: number for number, name in enumerate(SCRIPTS, 1)}
LATIN, HAN = NUMBERS["Latin"], NUMBERS["Han"]
NUMBERS |= {"Hiragana": HAN, "Katakana": HAN}  # Japanese mixes the three in one text.
UNLISTED = len(SCRIPTS) + 1  # Any other script.
SHARED = range(LATIN, HAN + 1)  # Several languages use each of these, so their words are scored.

_SCRIPT = regex.compile("|".join(rf"(\p{{sc={name}}})" for name in SCRIPTS) + r"|(\p{sc=Common})")
_KANA_MARK = regex.compile(r"\p{scx=Katakana}")
# Letters that Shan, Mon and Karen add to the Myanmar script, and Cree to the Inuktitut syllabary.
_OF_OTHER_LANGUAGES = regex.compile(r"[\u1050-\u109f\ua9e0-\ua9ff\uaa60-\uaa7f\u1420-\u1429]")


def script_of(letter: str) -> int:
    """The number of a normalised letter's script.

    >>> script_of("é") == LATIN, script_of("ね") == HAN, script_of("Ꮳ") == UNLISTED
    (True, True, True)
    """
    if not (found := _SCRIPT.match(letter)) or _OF_OTHER_LANGUAGES.match(letter):
        return UNLISTED
    if found.lastindex <= len(SCRIPTS):
        return NUMBERS[SCRIPTS[found.lastindex - 1]]
    # Letters of no script, such as ʻ and ʼ, are as often typed as apostrophes.
    return HAN if _KANA_MARK.match(letter) else NO_SCRIPT


def column_table(languages: Sequence[str]) -> np.ndarray:
    """[script, column]: the index in `languages` of each language of the script, then -1.

    A word is scored only for the languages of its own script, so scripts share the columns.

    >>> column_table(["de", "ru", "sr"])[LATIN : LATIN + 3].tolist()
    [[0, 2], [1, 2], [-1, -1]]
    """
    members: list[list[int]] = [[] for _ in range(UNLISTED + 1)]
    for index, language in enumerate(languages):
        for script in {NUMBERS[name] for name in scripts_of(language)}:
            members[script].append(index)
    width = max(map(len, members))
    return np.array([row + [-1] * (width - len(row)) for row in members], np.int16)
