"""Cutting running text into the words that the detector scores."""

from collections.abc import Iterator, Sequence

import numpy as np
import regex

from jaxlang.data.text import words_of
from jaxlang.data.vocabulary import code_points
from jaxlang.detector.code_point_table import CodePointTable
from jaxlang.detector.strings import Strings

# Web and mail addresses, handles and paths. Each try starts at a break, to stay linear in time.
_ADDRESS = regex.compile(
    r"(?<![a-z0-9_.+-])(?:"
    r"(?:[a-z]++://|www\.(?=[^ ]))[^\s\p{Han}\p{Hiragana}\p{Katakana}]*+"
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
# What the table holds for a character that is no plain letter. A stop may be within an address.
_SLOW, _STOP, _BREAK = range(3)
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


def _normal_point(character: str) -> int:
    alone, within = " ".join(words_of(character)), words_of(f"a{character}a")
    if _NEEDS_CONTEXT(character + alone) or character == "@":
        return _SLOW
    if not alone and within == ["a", "a"]:
        return _STOP if character in ".:" else _BREAK
    return ord(alone) if len(alone) == 1 and within == [f"a{alone}a"] else _SLOW


_NORMAL_POINTS = CodePointTable(_normal_point, "<u4")


def _normalised(points: np.ndarray) -> np.ndarray:
    normal = _NORMAL_POINTS[points]
    stops = np.flatnonzero(normal == _STOP)
    normal[stops[points[stops + 1] != ord(" ")]] = _SLOW
    return normal


def tokenise(texts: Sequence[str]) -> tuple[Strings, np.ndarray]:
    """`tokens_of` every text, end to end, and how many each has.

    Texts whose letters can be normalised one by one, as most can, go through a table all at once.
    """
    if len(texts) < _WORTH_A_TABLE:
        return Strings.end_to_end(list(map(tokens_of, texts)))
    normal = _normalised(code_points(" ".join(["", *texts, ""])))
    sizes = np.fromiter(map(len, texts), np.intp, len(texts)) + 1
    owners = np.repeat(np.arange(len(texts), dtype=np.int32), sizes)  # Of normal[1:].
    is_slow = np.zeros(len(texts), bool)
    is_slow[owners[normal[1:] == _SLOW]] = True
    if len(slow := is_slow.nonzero()[0]):
        # These are normalised by the rules, and appended after the others.
        normal[1:][np.repeat(is_slow, sizes)] = _BREAK
        again = [chr(_BREAK).join([*tokens_of(texts[row]), ""]) for row in slow.tolist()]
        normal = np.concatenate([normal, code_points("".join(again))])
        owners = np.concatenate([owners, np.repeat(slow, list(map(len, again)))], dtype=np.int32)
    before, last = np.flatnonzero(np.diff(normal > _BREAK)).reshape(-1, 2).T
    owners = owners[before]
    tokens = Strings.within(normal, before + 1, last + 1)[owners.argsort(kind="stable")]
    return tokens, np.bincount(owners, minlength=len(texts))
