"""A user's own wrong-to-right pairs."""

from collections.abc import Iterator, Mapping

import regex

from jaxlang.errors import JaxlangError
from jaxlang.predictions import Typo

_INSIDE_LATIN_WORD = regex.compile(r"(?<=[A-Za-z0-9])[A-Za-z0-9]")


class Replacements:
    def __init__(self, pairs: Mapping[str, str]) -> None:
        if not all(isinstance(text, str) for pair in pairs.items() for text in pair):
            raise TypeError("replacements must map a str to a str")
        if "" in pairs:
            raise JaxlangError("a replacement's wrong text is empty")
        # A right form maps to itself, so 账 → 账户 does not fire inside 账户.
        self._right_of = {right: right for right in pairs.values() if right} | dict(pairs)
        self._lengths: dict[str, list[int]] = {}
        for first, length in sorted({(word[0], len(word)) for word in self._right_of})[::-1]:
            self._lengths.setdefault(first, []).append(length)

    def matches(self, text: str) -> Iterator[Typo]:
        """Each listed form, from the left and longest first. A right form suggests itself.

        >>> [typo[:4] for typo in Replacements({"登陆": "登录"}).matches("登录后再登陆")]
        [(0, 2, '登录', '登录'), (4, 6, '登陆', '登录')]
        """
        done = 0
        for start, first in enumerate(text if self._lengths else ""):
            for length in self._lengths.get(first, ()) if start >= done else ():
                found = text[start : start + length]
                edges = start, start + len(found)
                if found in self._right_of and not any(
                    _INSIDE_LATIN_WORD.match(text, edge) for edge in edges
                ):
                    yield Typo(*edges, found, self._right_of[found], 1.0)
                    done = edges[1]
                    break
