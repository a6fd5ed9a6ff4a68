"""Chinese text as the user typed it, and the way between it and the model's passages."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex

from jaxlang.data.corpus.normalise import (
    PASSAGE,
    chinese_form,
    narrow,
    normalise_chinese,
    simplify_particle,
    traditional,
)
from jaxlang.data.corpus.windows import encode_passages, joined
from jaxlang.data.vocabulary import UNK, Vocabulary, code_points

_SPACE, _LINE_END = map(ord, " \n")
_PASSAGES = 256
_WORD = 6  # The characters on each side that settle a traditional form.
_NEARBY = 200  # And those that settle the script.


class Passage(NamedTuple):
    text: str  # Normalised, as in training.
    offsets: np.ndarray  # Of each character, in the typed text.


class TypedText:
    def __init__(self, typed: str, vocabulary: Vocabulary) -> None:
        self.typed, self.normal = typed, normalise_chinese(typed)
        # A corpus is not converted, so a model knows the particle in the form that it read most.
        simplified, taiwanese = vocabulary.encode("着著")
        if simplified != UNK and not UNK < taiwanese < simplified:
            self.normal = simplify_particle(self.normal)

    def passages(self, containing: regex.Pattern[str]) -> Iterator[Passage]:
        """The passages that hold a match, with their spaces tidied."""
        points = code_points(f"\n{self.normal}\n")
        gap = (points == _SPACE) | (points == _LINE_END)
        offsets = np.flatnonzero((points[1:] != _SPACE) | ~gap[:-1])
        kept = points[offsets + 1]
        offsets = offsets[:-1][(kept[:-1] != _SPACE) | (kept[1:] != _LINE_END)]
        for match in PASSAGE.finditer(points[offsets + 1].tobytes().decode("utf-32-le")):
            if containing.search(match[0]):
                yield Passage(match[0], offsets[match.start() : match.end()])

    @cached_property
    def _script_balance(self) -> np.ndarray:
        """A running count of the signs of traditional script, less those of simplified."""
        typed = narrow(self.typed)
        points, only_traditional = (
            code_points(typed),
            code_points(typed) != code_points(self.normal),
        )
        if not only_traditional.any():
            return np.zeros(len(typed) + 1, np.int64)
        # 台, 后 and their like are simplified forms that traditional text has too: a weaker sign.
        simplified = ~only_traditional & (points != code_points(traditional(typed)))
        # 著 for 着 is the weakest sign, as it may be a verb that `simplify_particle` does not know.
        signs = np.where(points == ord("著"), 1, 4) * only_traditional - 2 * simplified
        return np.concatenate([[0], np.cumsum(signs)])

    def is_traditional(self, offset: int) -> bool:
        """By the line around `offset`, or where that gives no sign, by the whole text."""
        low, high = max(offset - _NEARBY, 0), min(offset + _NEARBY, len(self.normal))
        start = max(self.normal.rfind("\n", low, offset) + 1, low)
        end = offset + len(self.normal[offset:high].partition("\n")[0])
        return (
            self._script_balance[end] - self._script_balance[start] or self._script_balance[-1]
        ) > 0

    def as_typed(self, value: str, start: int, end: int) -> str:
        """The model's `value` as this writer would type it in place of the text there."""
        if self.is_traditional(start):
            before, after = (
                self.normal[max(start - _WORD, 0) : start],
                self.normal[end : end + _WORD],
            )
            value = traditional(before + value + after)[len(before) :][: len(value)]
        return chinese_form(value)


class Stream(NamedTuple):
    """Passages from several texts, end to end."""

    text: str
    tokens: np.ndarray
    bounds: np.ndarray
    sources: list[tuple[int, Passage]]

    def origin(self, position: int) -> tuple[int, int]:
        """The number of the text that a token came from, and its offset there."""
        number = self.bounds.searchsorted(position, side="right") - 1
        owner, passage = self.sources[number]
        return owner, int(passage.offsets[position - self.bounds[number] - 1])


def encode_texts(
    texts: list[TypedText], containing: regex.Pattern[str], vocabulary: Vocabulary
) -> Iterator[Stream]:
    found = ((i, passage) for i, text in enumerate(texts) for passage in text.passages(containing))
    while sources := list(islice(found, _PASSAGES)):
        passages = [passage.text for _, passage in sources]
        yield Stream(joined(passages), *encode_passages(passages, vocabulary), sources)
