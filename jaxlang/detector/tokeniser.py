"""Cutting texts into normalised words, a whole batch at a time.

A word is a run of letters in one script, or one Han or kana character. Its case is folded as in
`jaxlang.data.text`, its accents are composed, and marks that writers add at will are dropped.
"""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from jaxlang.data.text import words_of
from jaxlang.data.vocabulary import code_points
from jaxlang.detector.code_point_table import CodePointTable
from jaxlang.detector.markup import markup_ranges, without_markup
from jaxlang.detector.scripts import HAN, NO_SCRIPT, NUMBERS, SHARED, script_of
from jaxlang.detector.strings import Strings

# These belong to the letter before them, and vanish unless they compose with it.
_JOINING = r"[[\p{M}&&[\p{sc=Inherited}\u0400-\u06ff]]\p{DI}\u0640\u093c\u09bc\uff9e\uff9f]"
_JOINS = regex.compile(_JOINING, regex.V1)
# Composing sorts a run of marks in quadratic time, and no letter takes more than a few.
_SURPLUS_MARKS = regex.compile(r"(?<=[\p{M}\p{DI}]{4})[\p{M}\p{DI}]+")
_IS_LETTER = regex.compile(r"[\p{L}\p{M}]").match
# A table entry holds a character's normal form, and in the top byte its script.
_SCRIPT_SHIFT, _LETTER_BITS = 24, (1 << 24) - 1
_IRREGULAR = 0x80  # Added to the script of a character whose normal form is not one letter.


class Tokens(NamedTuple):
    """The words of several texts, end to end."""

    words: Strings
    scripts: np.ndarray
    counts: np.ndarray  # How many words each text has.
    typed: Strings  # The words where they stand in the texts, which each follow one separator.


def _normal_letters(character: str) -> str:
    """None, one, or several, as for ß or a ligature."""
    if _JOINS.match(character) or not _IS_LETTER(character):
        return ""
    letters = _JOINS.sub("", "".join(words_of(f"一{character}"))[1:])
    script = script_of(letters[:1])
    if script == NUMBERS["Bengali"]:  # Two of its vowel signs are also typed in two parts.
        return unicodedata.normalize("NFD", letters)
    return "".join(c for c in letters if script_of(c) == script != NO_SCRIPT)[:3]


class _NormalLetters(dict[int, str]):
    def __missing__(self, point: int) -> str:
        return self.setdefault(point, _normal_letters(chr(point)))


_NORMAL_LETTERS = _NormalLetters({ord("\n"): "\n"})


def _table_entry(character: str) -> int:
    if _JOINS.match(character):
        return _IRREGULAR << _SCRIPT_SHIFT
    if not (letters := _normal_letters(character)):
        return ord(" ")
    script = script_of(letters[0])
    irregular = len(letters) > 1 and script in SHARED
    return (script + _IRREGULAR * irregular) << _SCRIPT_SHIFT | ord(letters[0])


_TABLE = CodePointTable(_table_entry, np.uint32)


def _renormalised(words: Strings, typed: Strings, rows: np.ndarray) -> Strings:
    """`words`, with those in `rows` normalised as strings and appended to the array."""
    text = unicodedata.normalize("NFC", _SURPLUS_MARKS.sub("", typed[rows].text()))
    points = code_points(text.translate(_NORMAL_LETTERS))
    breaks = (points == ord("\n")).nonzero()[0] + len(words.points)
    starts, ends = words.starts.copy(), words.ends.copy()
    starts[rows[0]], starts[rows[1:]], ends[rows] = len(words.points), breaks[:-1] + 1, breaks
    return Strings(np.concatenate([words.points, points]), starts, ends)


def tokenise(texts: Sequence[str], skip_markup: bool = True) -> Tokens:
    """The words of `texts`.

    >>> tokenise(["Voilà www.example.org, l'été", "Straße 2024 你好"]).words.tolist()
    ['voilà', 'l', 'été', 'strasse', '你', '好']
    """
    points = code_points(joined := "\0".join(["", *texts, ""])).astype(np.intp)
    separators = (points == 0).nonzero()[0]
    if len(separators) != len(texts) + 1:  # A text holds the separator.
        separators = np.cumsum([0, *(len(text) + 1 for text in texts)])
    for start, end in markup_ranges(joined, points, separators) if skip_markup else ():
        if (blanked := without_markup(stretch := joined[start:end])) != stretch:
            points[start:end] = code_points(blanked)

    entries = _TABLE[points]
    scripts = (entries >> _SCRIPT_SHIFT).astype(np.uint8)
    stands_alone = scripts == HAN
    if len(irregular := (scripts >= _IRREGULAR).nonzero()[0]):
        scripts[irregular] -= _IRREGULAR
        stands_alone[irregular] = scripts[irregular] == HAN
        marks = irregular[scripts[irregular] == NO_SCRIPT]
        bases = np.maximum.accumulate(np.where(np.diff(marks, prepend=-1) > 1, marks - 1, 0))
        scripts[marks] = scripts[bases]

    edges = ((scripts[1:] != scripts[:-1]) | stands_alone[1:]).nonzero()[0] + 1
    run_scripts = scripts.take(edges)
    (runs,) = (run_scripts != NO_SCRIPT).nonzero()
    typed = Strings(points, edges.take(runs), edges[1:].take(runs))
    words = Strings(entries & _LETTER_BITS, typed.starts, typed.ends)
    if len(irregular) and len(within := irregular[scripts[irregular] != NO_SCRIPT]):
        rows = typed.starts.searchsorted(within, "right") - 1
        words = _renormalised(words, typed, rows[np.diff(rows, prepend=-1) > 0])
    firsts = typed.starts.searchsorted(separators)
    return Tokens(words, run_scripts.take(runs), firsts[1:] - firsts[:-1], typed)
