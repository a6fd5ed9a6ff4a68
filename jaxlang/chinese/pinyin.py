"""The ways to cut typed pinyin into syllables."""

import unicodedata
from collections.abc import Collection
from typing import NamedTuple

import regex

from jaxlang.errors import JaxlangError

MAX_PINYIN = 300
_LONGEST = len("zhuang")


class Step(NamedTuple):
    """The letters from `start` on spell one of `syllables`, or the beginning of one."""

    start: int
    syllables: list[str]
    finished: bool


def _parts(typed: str) -> list[str]:
    """The runs of letters between separators. The last is empty after a closing separator."""
    letters = (
        unicodedata.normalize("NFKD", typed).lower().replace("u\u0308", "v").replace("u:", "v")
    )
    letters = regex.sub(r"(?<=[jqxy])v", "u", regex.sub(r"\p{M}", "", letters))
    return regex.split(r"[\s'’‘1-5-]+", regex.sub(r"(?<=[nl])ue", "ve", letters))


def parse_pinyin(typed: str, syllables: Collection[str]) -> list[list[Step]]:
    """For each count of letters, the steps that end there.

    >>> [[step.start for step in steps] for steps in parse_pinyin("xian", ["xi", "an", "xian"])]
    [[], [], [0], [], [0, 2]]
    """
    if len(typed) > MAX_PINYIN:
        raise JaxlangError(f"the pinyin is over the limit of {MAX_PINYIN} letters")
    parts = _parts(typed)
    steps: list[list[Step]] = [[]]
    for number, part in enumerate(parts, 1):
        base = len(steps) - 1
        for end in range(1, len(part) + 1):
            steps.append([])
            for start in range(max(end - _LONGEST, 0), end):
                piece, is_last = part[start:end], (number, end) == (len(parts), len(part))
                if start and not steps[base + start]:
                    continue
                if piece in syllables:
                    steps[-1].append(Step(base + start, [piece], True))
                if is_last and (longer := [s for s in syllables if s[:-1].startswith(piece)]):
                    steps[-1].append(Step(base + start, longer, False))
        if part and not steps[-1]:
            raise JaxlangError(f"{part!r} is not pinyin for any characters that this model knows")
    return steps
