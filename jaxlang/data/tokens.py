"""Cutting running text into the units that the detector weighs."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import regex

from jaxlang.data.text import words_of
from jaxlang.data.vocabulary import CODE_POINTS, code_points

# Web and mail addresses, handles and paths. Each try starts at a break, to stay linear in time.
_ADDRESS = regex.compile(
    r"(?<![a-z0-9_.+-])(?:"
    r"(?:[a-z]++://|www\.)[^\s\p{Han}\p{Hiragana}\p{Katakana}]*+"
    r"|[a-z0-9_.+-]*+@[\w.-]++"
    r"|[a-z0-9-]++(?:\.[a-z0-9-]++){0,4}\.(?:com|org|net|edu|gov|io)\b[!-~]*+"
    r")",
    regex.IGNORECASE,
)
# Chinese and Japanese have no spaces, so each character stands alone.
_UNSPACED = r"\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}"
_HAS_UNSPACED = regex.compile(f"[{_UNSPACED}]").search
_UNIT = regex.compile(f"[{_UNSPACED}]|[^{_UNSPACED} ]+")
_RAW_UNIT = regex.compile(
    rf"[{_UNSPACED}]\p{{M}}*|[\p{{L}}--[{_UNSPACED}]][[\p{{L}}\p{{M}}\p{{DI}}]--[{_UNSPACED}]]*",
    regex.V1,
)
# These may fuse with a neighbour, or stand alone, so a table cannot normalise them.
_NEEDS_CONTEXT = regex.compile(rf"[{_UNSPACED}\p{{M}}\u1100-\u11ff]").search
_UNSEEN, _SLOW, _END = 0, 1, ord("\n")
_WORTH_A_TABLE = 32


def _without_addresses(text: str) -> str:
    if "." in text or "@" in text or "://" in text:
        return _ADDRESS.sub(lambda address: " " * len(address[0]), text)
    return text


def tokens_of(text: str) -> list[str]:
    """
    >>> tokens_of("Voilà www.example.org, l'été 2024 你好")
    ['voilà', 'l', 'été', '你', '好']
    """
    words = words_of(_without_addresses(text))
    return _UNIT.findall(" ".join(words)) if _HAS_UNSPACED(text) else words


def located_tokens(text: str) -> Iterator[tuple[int, int, str]]:
    """Each token with its start and end in `text` as typed."""
    for unit in _RAW_UNIT.finditer(_without_addresses(text)):
        for token in words_of(unit[0]):
            yield unit.start(), unit.end(), token


@cache
def _letter_forms() -> np.ndarray:
    """Filled in as letters turn up: each one's normal form, or `_SLOW`."""
    return np.zeros(CODE_POINTS, "<u4")


def tokenise(texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """`tokens_of` every text, end to end, and how many each has.

    Texts that are one plain word, as most are in a long list, go through a table all at once.
    """
    if len(texts) < _WORTH_A_TABLE:
        each = list(map(tokens_of, texts))
        return [token for tokens in each for token in tokens], np.array(list(map(len, each)), int)
    points, table = code_points("\n".join(texts) + "\n"), _letter_forms()
    for point in np.unique(points[table[points] == _UNSEEN]).tolist():
        form = " ".join(words_of(chr(point)))
        table[point] = ord(form) if len(form) == 1 and not _NEEDS_CONTEXT(form) else _SLOW
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    ends, forms = np.cumsum(lengths + 1) - 1, table[points]
    forms[ends] = _END
    pieces, counts = forms.tobytes().decode("utf-32-le").split("\n"), np.minimum(lengths, 1)
    for row in np.unique(np.searchsorted(ends, np.flatnonzero(forms == _SLOW))).tolist():
        tokens = tokens_of(texts[row])
        pieces[row], counts[row] = " ".join(tokens), len(tokens)
    return " ".join(pieces).split(), counts
