"""Which of wordfreq's languages are written in which script."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex

from jaxlang.data.point_table import PointTable
from jaxlang.detector.strings import Strings

_USERS = {
    "Cyrillic": "bg mk ru uk",
    "Greek": "el",
    "Arabic": "ar fa ur",
    "Hebrew": "he",
    "Devanagari": "hi",
    "Bengali": "bn",
    "Tamil": "ta",
    "Hangul": "ko",
    "Han": "ja zh",
    "Hiragana": "ja",
    "Katakana": "ja",
}
SCRIPTS = ("Latin", *_USERS)
UNSUPPORTED = len(SCRIPTS)
HAN = SCRIPTS.index("Han")
_SCRIPT = regex.compile("|".join(rf"(\p{{sc={script}}})" for script in SCRIPTS))


def scripts_of(language: str) -> list[str]:
    return [name for name, users in _USERS.items() if language in users.split()] or ["Latin"]


def script_users(languages: Sequence[str]) -> np.ndarray:
    """A row for each script, and one for `UNSUPPORTED`: whether each language is written in it."""
    return np.array([[s in scripts_of(language) for language in languages] for s in (*SCRIPTS, "")])


def contenders(users: np.ndarray) -> np.ndarray:
    """`script_users`, less the scripts that name their one language by themselves."""
    return users & (users.sum(1, keepdims=True) > 1)


@cache
def script_of(letter: str) -> int:
    found = _SCRIPT.match(letter)
    return found.lastindex - 1 if found else UNSUPPORTED


_SCRIPTS_OF = PointTable(script_of, np.uint8)


def word_scripts(words: Strings) -> np.ndarray:
    """The script of each word's first letter."""
    return _SCRIPTS_OF[words.points[words.starts]]
