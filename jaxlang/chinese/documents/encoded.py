"""A text file's bytes, corrected or as a diff, with every other byte left as it was."""

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from jaxlang.data.lines import read_lines
from jaxlang.errors import JaxlangError
from jaxlang.predictions import Typo

# These codecs drop a byte-order mark when they read, and write one of their own choice.
_UNMARKED = {
    "utf-8-sig": ("utf-8", "utf-8", b""),
    "utf-16": ("utf-16-le", "utf-16-be", codecs.BOM_UTF16_BE),
    "utf-32": ("utf-32-le", "utf-32-be", codecs.BOM_UTF32_BE),
}


class _Splice(NamedTuple):
    start: int
    end: int
    inserted: bytes


class EncodedText:
    """`text` keeps the line ends and any byte-order mark."""

    def __init__(self, content: bytes, name: str, encoding: str) -> None:
        if forms := _UNMARKED.get(codecs.lookup(encoding).name):
            little, big, big_mark = forms
            encoding = big if content.startswith(big_mark) else little
        self._content, self._name, self._encoding = content, name, encoding
        self.text = "".join(read_lines(io.BytesIO(content), name, encoding, verbatim=True))

    def _splices(self, typos: Sequence[Typo]) -> Iterator[_Splice]:
        """Big5 and others spell some characters in two ways, so only the changes are encoded."""
        done = end = 0
        for typo in typos:
            try:
                kept, found, suggestion = (
                    text.encode(self._encoding)
                    for text in (self.text[done : typo.start], typo.found, typo.suggestion)
                )
            except UnicodeEncodeError:
                raise self._cannot(f"spell {typo.suggestion}") from None
            start = end + len(kept)
            done, end = typo.end, start + len(found)
            if self._content[start:end].decode(self._encoding, "replace") != typo.found:
                raise self._cannot("be edited in place")
            yield _Splice(start, end, suggestion)

    def _cannot(self, what: str) -> JaxlangError:
        return JaxlangError(
            f"{self._name}: {self._encoding} cannot {what}; convert the file to UTF-8"
        )

    def _spliced(self, start: int, end: int, splices: Sequence[_Splice]) -> bytes:
        pieces = []
        for splice in splices:
            pieces += [self._content[start : splice.start], splice.inserted]
            start = splice.end
        return b"".join([*pieces, self._content[start:end]])

    def corrected(self, typos: Sequence[Typo]) -> bytes:
        return self._spliced(0, len(self._content), list(self._splices(typos)))

    def diff(self, typos: Sequence[Typo], path: str) -> bytes:
        """A unified diff with no context. To `patch`, a line is whatever ends in the byte LF."""
        hunks: list[tuple[int, int, list[_Splice]]] = []
        for splice in self._splices(typos):
            if hunks and splice.start < hunks[-1][1]:
                start, end, own = hunks.pop()
            else:
                start, end, own = self._content.rfind(b"\n", 0, splice.start) + 1, 0, []
            if splice.end >= end:
                end = self._content.find(b"\n", splice.end) + 1 or len(self._content) + 1
            own.append(splice)
            hunks.append((start, end, own))
        output = [b"%s %s\n" % (sign, _quoted(path)) for sign in (b"---", b"+++")]
        number, done, growth = 1, 0, 0
        for start, end, own in hunks:
            number, done = number + self._content.count(b"\n", done, start), start
            old, new = _lines(self._content[start:end]), _lines(self._spliced(start, end, own))
            output.append(b"@@ -%s +%s @@\n" % (_range(number, old), _range(number + growth, new)))
            output += [*(b"-" + line for line in old), *(b"+" + line for line in new)]
            growth += len(new) - len(old)
        return b"".join(output)


def _lines(content: bytes) -> list[bytes]:
    *whole, rest = content.split(b"\n")
    return [line + b"\n" for line in whole] + [rest + b"\n\\ No newline at end of file\n"] * bool(
        rest
    )


def _range(first: int, lines: list[bytes]) -> bytes:
    return b"%d" % first if len(lines) == 1 else b"%d,%d" % (first - (not lines), len(lines))


def _quoted(path: str) -> bytes:
    """As Git writes a name that has a space, a quote or a control character."""
    name = os.fsencode(path)
    escaped = regex.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % match[0][0], name)
    return b'"%s"' % escaped if escaped != name or b" " in name else name
