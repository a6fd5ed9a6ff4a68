"""Checking what callers pass to a predictor."""

import math
from collections.abc import Iterable, Iterator

from jaxlang.errors import JaxlangError

MAX_TEXT = 10_000_000
_CHUNK_CHARACTERS = 1 << 18


def check_probability(name: str, value: float) -> None:
    if not 0 <= value <= 1:
        raise JaxlangError(f"{name} is {value}; it must be from 0 to 1")


def check_range(name: str, value: int, most: float = math.inf) -> None:
    if not 1 <= value <= most:
        wanted = "1 or more" if most == math.inf else f"from 1 to {most}"
        raise JaxlangError(f"{name} is {value}; it must be {wanted}")


def in_chunks(
    text: str | Iterable[str], characters: int = _CHUNK_CHARACTERS
) -> Iterator[list[str]]:
    """The texts in lists small enough for their arrays to stay near the cache."""
    chunk: list[str] = []
    size = 0
    for one in [text] if isinstance(text, str) else text:
        if not isinstance(one, str):
            raise TypeError(f"a text must be a str, not {type(one).__name__}")
        chunk.append(one)
        size += len(one) + 1
        if size > characters:
            if len(one) > MAX_TEXT:
                raise JaxlangError(f"a text is over the limit of {MAX_TEXT:,} characters")
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk
