"""The positions in a text that a spelling check must leave alone."""

from functools import lru_cache

import regex

from jaxlang.chinese.alignment import TypedText
from jaxlang.data.corpus.normalise import normalise_chinese

_MARK = regex.compile(r"\p{M}")


@lru_cache(maxsize=4)
def _index(words: tuple[str, ...]) -> tuple[frozenset[str], frozenset[int]]:
    normal = frozenset(word.strip() for word in normalise_chinese("\n".join(words)).split("\n"))
    return normal, frozenset(map(len, normal))


def is_protected(text: TypedText, offset: int, words: tuple[str, ...]) -> bool:
    """Inside one of `words`, in either script, or under a variation selector or other mark."""
    normal, lengths = _index(words)
    return bool(_MARK.match(text.typed, offset + 1)) or any(
        text.normal[start : start + length] in normal
        for length in lengths
        for start in range(max(offset - length + 1, 0), offset + 1)
    )
