"""Blanking what is not language: tags, addresses, placeholders and identifiers."""

import html
import re
import string
from collections.abc import Iterator

import numpy as np
import regex

_JOINER = "\u2060"  # Fills the rest of an entity's place, and is no part of any word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_ENDINGS = (
    "com|org|net|edu|gov|io|info|html?|php|aspx?|pdf|jpe?g|png|gif|docx?|xlsx?|txt|exe|mp[34]"
)
# Every try is bounded or starts at a break, and none backtracks, so that time stays linear.
_MARKUP = regex.compile(
    rf"""
    (?=[<&{{\[\]\\%$`]) (?:
        <(?i:(?P<code>script|style))\b (?:[^<]++|<(?!/(?i:(?P=code))))*+ (?:</\w++>)?
      | <!-- (?:[^-]++|-(?!->))*+ (?:-->)?
      | <[/!?]?[a-zA-Z][\w:-]*+ (?:\s[^<>]*+)? /?>
      | (?P<entity>&\#?[a-zA-Z0-9]{{2,8}};)
      | \{{[^{{}}:]{{0,80}}+:[^{{}};]{{0,80}}+;[^{{}}]*+\}}                  # A CSS rule's body.
      | \{{\{{[^{{}}]*+\}}\}} | \$?\{{[\w.:\\]*+\}} | %(?:\(\w++\))?[sd]\b    # Placeholders.
      | \[/?(?i:[biu]|url|img|quote|color|size|font|code)(?:=[^\[\]]*+)?\]    # BBCode.
      | \]\([^\s()]++\)                                                       # A link's target.
      | \\[a-zA-Z]++(?=[{{\[]) | \\[nrt]
    )
    | (?<![a-zA-Z0-9_.+-]) (?=[a-zA-Z]*+[-0-9_.+@:/~]|[a-z]++[A-Z]|[A-Z][a-z]++[A-Z]) (?:
        (?i:[a-z]++://|www\.(?=\S)) [^\s<>"{_UNSPACED}]*+
      | [a-zA-Z0-9_.+-]*+@[a-zA-Z0-9_][\p{{Latin}}0-9_.-]*+
      | (?:[a-zA-Z0-9_-]++\.){{1,5}}?(?i:{_ENDINGS})(?![\p{{Latin}}0-9_])[!#-;=?-~]*+
      | [A-Z]{{2,5}}+-[0-9]{{3,}}+(?:-[A-Z0-9]++)*+                           # A part number.
      | (?<!\S)(?:~?/|[a-zA-Z]:\\)[\w.-]++[/\\][!-~]*+                        # A path.
    )
    | (?<![\p{{Latin}}0-9_]) (?=[a-zA-Z]*+[0-9_]|[a-z]++[A-Z]) (?:
        _*+[a-zA-Z0-9]++(?:_++[a-zA-Z0-9]++)++_*+                             # snake_case
      | [a-z]{{2,}}+(?:[A-Z]++[a-z]++){{2,}}+[a-zA-Z0-9]*+                    # lowerCamelCase
      | [0-9]*+(?:[a-zA-Z]++[0-9]++[a-zA-Z]|[a-zA-Z]{{1,4}}+[0-9])[a-zA-Z0-9]*+
        (?:[-:+/][a-zA-Z0-9]++(?=[-:+/=]))*+                                  # A code or a hash.
      | [0-9]++[a-zA-Z]{{1,4}}+                                               # A unit.
    ) (?!\p{{Latin}})
    """,
    regex.VERBOSE,
)
_BRACKET = re.compile(r"[<{\[]")
_LETTERS = string.ascii_letters
# Markup holds one of these pairs of neighbours. Most texts hold none, and skip the pattern.
_SIGNS = (
    ("<&{\\%@_[", _LETTERS + "/!?#{(0123456789"),
    (_LETTERS, string.digits + "_"),
    (string.digits + "./", _LETTERS),
    (string.ascii_lowercase, string.ascii_uppercase),
    (":]", "/(\\"),
    ("{", " \n"),
    (string.ascii_uppercase, "-"),
)
_AS_FIRST, _AS_SECOND = (
    np.array(
        [
            sum(1 << bit for bit, pair in enumerate(_SIGNS) if chr(point) in pair[side])
            for point in range(129)
        ],
        np.uint16,
    )
    for side in (0, 1)
)
_SIGN_BITS = _AS_FIRST << 8 | _AS_SECOND


def possible_markup(points: np.ndarray) -> np.ndarray:
    """Positions in `points`, of which there is at least one in each piece of markup."""
    bits = _SIGN_BITS.take(points, mode="clip")
    return (bits[:-1] >> 8 & bits[1:] != 0).nonzero()[0]


def markup_ranges(
    joined: str, points: np.ndarray, separators: np.ndarray
) -> Iterator[tuple[int, int]]:
    """The stretches of `joined` texts that may hold markup. The pattern is too slow for the rest.

    Only markup in brackets has spaces, so in a text without any, a stretch ends at a space.
    """
    signs, end, previous = possible_markup(points), 0, -1
    rows = separators.searchsorted(signs)
    bounds = (separators[rows - 1] + 1).tolist(), separators[rows].tolist()
    for sign, first, last in zip(signs.tolist(), *bounds, strict=True):
        if sign < end:
            continue
        if first != previous and _BRACKET.search(joined, first, last):
            start, end = first, last
        else:
            start, end = joined.rfind(" ", first, sign) + 1 or first, joined.find(" ", sign, last)
        end, previous = last if end < 0 else end, first
        yield start, end


def _blank(found: regex.Match[str]) -> str:
    if found["entity"] and len(character := html.unescape(found[0])) == 1:
        return character.ljust(len(found[0]), _JOINER)
    return " " * len(found[0])


def without_markup(text: str) -> str:
    """The text with spaces for its markup, so that all else keeps its position.

    >>> without_markup("<b>Hola</b> www.example.org user_id a1b2c3 amigo").split()
    ['Hola', 'amigo']
    """
    return _MARKUP.sub(_blank, text)
