"""The normal form of Chinese text, shared by training and prediction."""

import unicodedata
from collections.abc import Iterator
from functools import cache

import numpy as np
import opencc
import regex

from jaxlang.data.vocabulary import CODE_POINTS, code_points

MIN_PASSAGE, MAX_PASSAGE = 8, 512
HAN = regex.compile(r"[\p{Unified_Ideograph}〇]")
_CHINESE_FORMS = dict(zip(",;:?!()", "，；：？！（）", strict=True))
_MARK = regex.compile(r"(?<=[0-9])[,:][0-9]|://|[,;:?!()]")
PASSAGE = regex.compile(
    rf".{{1,{MAX_PASSAGE}}}$|.{{{MAX_PASSAGE // 4},{MAX_PASSAGE - 1}}}[。!?;]|.{{{MAX_PASSAGE}}}",
    regex.MULTILINE,
)
# 著 is zhù, "notable" or "to write", in these words. Elsewhere it is Taiwan's form of 着.
_PARTICLE = regex.compile(
    r"(?<![显名原巨专编土昭卓论译合所遗拙撰新旧近鸿较颇最知])著(?![名作称述者录书文译]|有[《〈])"
)


@cache
def _narrow() -> np.ndarray:
    """Each code point's normal form: half-width, an ASCII digit, or a plain space for a gap."""
    forms = np.arange(CODE_POINTS, dtype="<u4")
    forms[0xFF01:0xFF5F] -= 0xFEE0
    forms[[*range(10), *range(11, 32), *range(0x7F, 0xA1), *range(0xD800, 0xE000), 0x3000]] = 32
    plane = "".join(map(chr, range(0xFF00)))
    forms[code_points("".join(regex.findall(r"\p{Z}", plane)))] = 32
    for digit in regex.findall(r"\p{Nd}", plane):
        forms[ord(digit)] = ord("0") + unicodedata.digit(digit, ord(digit) - ord("0"))
    return forms


@cache
def _converter(name: str) -> opencc.OpenCC:
    return opencc.OpenCC(name)


def narrow(text: str) -> str:
    return _narrow()[code_points(text)].tobytes().decode("utf-32-le")


def traditional(text: str) -> str:
    """In Taiwan's standard forms, a character for a character.

    >>> traditional("头发,发现")
    '頭髮,發現'
    """
    return _converter("s2tw").convert(text)


def normalise_chinese(text: str) -> str:
    """Simplified characters, half-width forms and ASCII digits, each in its own place.

    >>> normalise_chinese("價格是１２８元，一兩")
    '价格是128元,一两'
    """
    return _converter("t2s").convert(narrow(text))  # tw2s would also turn 显著 into 显着.


def simplify_particle(normal: str) -> str:
    """Normalised text with the particle 著 as 着, which OpenCC's `t2s` leaves.

    >>> simplify_particle("他笑著说,这部著作很著名")
    '他笑着说,这部著作很著名'
    """
    return _PARTICLE.sub("着", normal)


def chinese_form(text: str) -> str:
    """Normalised punctuation as it is written in Chinese, except inside a number or an address.

    >>> chinese_form("好,10:30对吗?")
    '好，10:30对吗？'
    """
    return _MARK.sub(lambda mark: _CHINESE_FORMS.get(mark[0], mark[0]), text)


def passages_of(text: str, shortest_piece: int = 1) -> Iterator[str]:
    """Each normalised line that has Chinese in it, a long one cut at sentence ends."""
    for line in normalise_chinese(text).split("\n"):
        line = " ".join(line.split())
        pieces = [line]
        if len(line) > MAX_PASSAGE:
            pieces = [piece for piece in PASSAGE.findall(line) if len(piece) >= shortest_piece]
        yield from filter(HAN.search, pieces)


def is_han(text: str) -> np.ndarray:
    """Whether each character is a Han character."""
    return code_points(HAN.sub("\0", text.replace("\0", " "))) == 0
