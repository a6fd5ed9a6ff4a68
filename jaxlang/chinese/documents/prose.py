"""Prose with the way back from each character to its document."""

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import regex

from jaxlang.predictions import Typo

_LOCKED = -1
_WIDE = regex.compile(r"[\p{Han}\u3000-\u30ff\uff00-\uffef“”]")


class Prose(NamedTuple):
    text: str
    offsets: np.ndarray  # Of each character in the document; negative if it must not be edited.

    def lock(self, start: int, end: int) -> None:
        self.offsets[start:end] = _LOCKED

    def locate(self, typo: Typo) -> list[Typo]:
        """A typo in the prose as edits to the document, which leave the markup as it is."""
        start, end, found, suggestion, _ = typo
        if start == end:
            sides = self.offsets[max(start - 1, 0) : start + 1]
            if sides.min() < 0:
                return []
            at = int(sides[0]) + (start > 0)
            return [typo._replace(start=at, end=at)]
        if self.offsets[start:end].min() < 0:
            return []
        if not suggestion and not (self._joined(start - 1, end) or self._joined(start, end + 1)):
            # Deleting all of an emphasis or link would leave its marks empty. Try the other copy.
            start, end = start - len(found), start
            if start < 0 or self.text[start:end] != found or not self._joined(start - 1, end):
                return []
        if self._joined(start, end):
            at = int(self.offsets[start])
            return [typo._replace(start=at, end=at + len(found))]
        return [part for piece in _pieces(typo) for part in self.locate(piece)]

    def _joined(self, start: int, end: int) -> bool:
        """Whether these characters are editable, with no markup between them."""
        run = self.offsets[max(start, 0) : end]
        return len(run) == end - start and run[0] >= 0 and bool((np.diff(run) == 1).all())


def _pieces(typo: Typo) -> Iterable[Typo]:
    """An edit for each character that changes. The last takes up any difference in length."""
    start, _, found, suggestion, probability = typo
    same = sum(takewhile(bool, map(str.__eq__, found[:0:-1], suggestion[::-1])))
    found, suggestion = found[: len(found) - same], suggestion[: len(suggestion) - same]
    for i, old in enumerate(found):
        new = suggestion[i : i + 1 if i + 1 < len(found) else None]
        if new != old:
            yield Typo(start + i, start + i + 1, old, new, probability)


class ProseBuilder:
    def __init__(self) -> None:
        self._parts: list[tuple[str, int]] = []
        self._wrapped = False

    def add_source(self, text: str, offset: int) -> None:
        """Text that stands in the document at `offset`."""
        if not text:
            return
        if self._wrapped and not (_WIDE.match(text) and _WIDE.match(self._parts[-1][0][-1])):
            self._parts.append((" ", _LOCKED))
        self._parts.append((text, offset))
        self._wrapped = False

    def add_context(self, text: str) -> None:
        """Text that the model reads and may not edit."""
        self.add_source(text, _LOCKED)

    def add_code(self, code: str) -> None:
        self.add_context(f"`{code}`" if code.isascii() and 0 < len(code) <= 12 else "`x`")

    def wrap_line(self) -> None:
        """A line break inside a paragraph, which between Chinese characters is no gap at all."""
        self._wrapped = bool(self._parts)

    def end_paragraph(self) -> None:
        self._wrapped = False
        if self._parts and self._parts[-1][0] != "\n":
            self.add_context("\n")

    def build(self) -> Prose:
        text = "".join(part for part, _ in self._parts)
        offsets, done = np.full(len(text), _LOCKED, np.int32), 0
        for part, offset in self._parts:
            if offset != _LOCKED:
                offsets[done : done + len(part)] = np.arange(offset, offset + len(part))
            done += len(part)
        return Prose(text, offsets)
