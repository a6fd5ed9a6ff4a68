"""The script of each word, and the languages that it leaves possible."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import regex

from jaxlang.data.words.scripts import SCRIPTS, scripts_of
from jaxlang.detector.code_point_table import CodePointTable
from jaxlang.detector.strings import Strings

UNSUPPORTED = len(SCRIPTS)
HAN = SCRIPTS.index("Han")
_SCRIPT = regex.compile("|".join(rf"(\p{{sc={script}}})" for script in SCRIPTS))


def script_mask(languages: Sequence[str]) -> np.ndarray:
    """[script, language]: whether the language is written in it. The last row is `UNSUPPORTED`."""
    return np.array([[s in scripts_of(language) for language in languages] for s in (*SCRIPTS, "")])


def shared_script_mask(languages: Sequence[str]) -> np.ndarray:
    """`script_mask`, without the scripts that only one of the languages uses."""
    mask = script_mask(languages)
    return mask & (mask.sum(1, keepdims=True) > 1)


@cache
def script_of(letter: str) -> int:
    found = _SCRIPT.match(letter)
    return found.lastindex - 1 if found else UNSUPPORTED


_SCRIPTS_OF = CodePointTable(script_of, np.uint8)


def word_scripts(words: Strings) -> np.ndarray:
    """The script of each word's first letter."""
    return _SCRIPTS_OF[words.points[words.starts]]
