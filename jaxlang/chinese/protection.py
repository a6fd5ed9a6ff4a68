"""The words that a spelling check must leave alone."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from jaxlang.chinese.alignment import TypedText
from jaxlang.data.corpus.normalise import normalise_chinese

_MARKED = regex.compile(r"\P{M}\p{M}++")


def _folded(normal: str) -> str:
    return normal.replace("著", "着")


@lru_cache(maxsize=4)
def _index(words: tuple[str, ...]) -> tuple[frozenset[str], dict[str, set[int]]]:
    """The words, and the lengths of those that start with each character."""
    lines = _folded(normalise_chinese("\n".join(words))).split("\n")
    normal = frozenset(filter(None, map(str.strip, lines)))
    lengths: dict[str, set[int]] = {}
    for word in normal:
        lengths.setdefault(word[0], set()).add(len(word))
    return normal, lengths


def protected_spans(text: TypedText, words: tuple[str, ...]) -> Iterator[tuple[int, int]]:
    """Each of `words`, in either script, and each character with a variation selector or mark."""
    yield from (match.span() for match in _MARKED.finditer(text.typed))
    known, lengths = _index(words)
    normal = _folded(text.normal) if known else ""
    for start, first in enumerate(normal):
        for length in lengths.get(first, ()):
            if normal[start : start + length] in known:
                yield start, start + length
