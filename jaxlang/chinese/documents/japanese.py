"""Telling Japanese from Chinese, which share most of their characters."""

from collections.abc import Iterator
from functools import cache

import regex

from jaxlang.data.corpus.normalise import HAN

_KANA = regex.compile(r"[\p{Hiragana}\p{Katakana}]")
_SENTENCE = regex.compile(r"[^\r\n。！？]+")
_CLAUSE = regex.compile(r"[^，,；：（）()「」『』“”《》]+")
_CHINESE_WORDS = frozenset("很們這嗎呢吧麼")  # Shift JIS has these, but Japanese hardly uses them.
_KANA_SHARE = 0.15


@cache
def _encodable(character: str, encoding: str) -> bool:
    return bool(character.encode(encoding, "ignore"))


def _is_japanese(sentence: str) -> bool | None:
    """None if the sentence could be either."""
    han, kana = HAN.findall(sentence), len(_KANA.findall(sentence))
    chinese = sum(c in _CHINESE_WORDS or not _encodable(c, "cp932") for c in han)
    if kana > chinese and kana >= _KANA_SHARE * len(han):
        return True
    if chinese:
        return False
    # Japan's own simplifications, such as 経 and 済, are in neither Chinese character set.
    own_forms = any(not (_encodable(c, "gb2312") or _encodable(c, "cp950")) for c in han)
    return True if own_forms or kana > 1 else None


def japanese_spans(text: str) -> Iterator[tuple[int, int]]:
    """Japanese sentences, and the clauses of Chinese ones that hold kana.

    A heading in kanji alone could be either, and goes with the rest of the document.

    >>> list(japanese_spans("这是中文。これは日本語です。"))
    [(5, 13)]
    """
    sentences = [(match, _is_japanese(match[0])) for match in _SENTENCE.finditer(text)]
    votes = [answer for _, answer in sentences if answer is not None]
    mostly_japanese = 2 * sum(votes) > len(votes)
    for sentence, answer in sentences:
        if answer or (answer is None and mostly_japanese):
            yield sentence.span()
        elif _KANA.search(sentence[0]):
            clauses = _CLAUSE.finditer(text, *sentence.span())
            yield from (clause.span() for clause in clauses if _KANA.search(clause[0]))
