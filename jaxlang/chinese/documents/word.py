"""The text of a Word file, and corrections to it that keep its formatting."""

import io
import zipfile
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import regex

from jaxlang.errors import JaxlangError
from jaxlang.extras import require_extra
from jaxlang.predictions import Typo

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_TEXT_PART = regex.compile(r"wordprocessingml\.(header|footer|footnotes|endnotes)\+xml")
_CODE_STYLE = regex.compile(r"(?i)code|verbatim|preformatted|代码")
_MAX_UNPACKED = 1 << 30


class WordFile:
    """`text` has a line for each paragraph: of the body, then of headers, footers and notes."""

    def __init__(self, content: bytes, name: str) -> None:
        require_extra("docx", "docx")
        import docx
        from docx.oxml import parse_xml

        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
                    raise ValueError("it unpacks to over 1 GB")
            self._document = docx.Document(io.BytesIO(content))
            parts = self._document.part.package.iter_parts()
            self._roots: dict[Any, Any] = {self._document.part: self._document.element} | {
                part: part.element if hasattr(part, "element") else parse_xml(part.blob)
                for part in parts
                if _TEXT_PART.search(part.content_type)
            }
            styles = self._document.styles
        except Exception as error:  # python-docx passes on the errors of zipfile, zlib and lxml.
            raise JaxlangError(f"{name}: not a Word file that can be read ({error})") from error
        self._code_styles = {s.style_id for s in styles if _CODE_STYLE.search(s.name or "")}
        paragraphs = (p for root in self._roots.values() for p in root.iter(f"{_W}p"))
        pieces = [piece for paragraph in paragraphs for piece in self._pieces(paragraph)]
        self.text = "".join(text for text, _ in pieces)
        self._elements = [element for _, element in pieces]
        self._starts = [0, *accumulate(len(text) for text, _ in pieces)]

    def _pieces(self, paragraph: Any) -> list[tuple[str, Any]]:
        """Each stretch of text with its element, or with None if it stands for something else."""
        pieces: list[tuple[str, Any]] = []
        for element in paragraph.iter(f"{_W}t", f"{_W}tab", f"{_W}br"):
            run = element.getparent()
            # A text box's paragraphs lie inside another paragraph, and have their own turn.
            if run.tag != f"{_W}r" or next(run.iterancestors(f"{_W}p")) is not paragraph:
                continue
            if element.tag != f"{_W}t":
                pieces.append((" ", None))
            elif self._code_styles & {run.style, paragraph.style}:
                pieces.append(("x", None))
            elif element.text:
                pieces.append((regex.sub(r"[\r\n]", " ", element.text), element))
        return [*pieces, ("\n", None)]

    def corrected(self, typos: Sequence[Typo]) -> bytes:
        """The file with the typos in `text` corrected. Call it once."""
        from docx.opc.oxml import serialize_part_xml

        for start, end, _, suggestion, _ in reversed(typos):
            # A character at a time, so that each keeps the formatting of the one that it replaces.
            for at in reversed(range(start, end)):
                self._splice(at, at, 1, suggestion[at - start :][: 1 if at + 1 < end else None])
            if start == end:
                self._splice(max(start - 1, 0), start, 0, suggestion)
        for part, root in self._roots.items():
            if not hasattr(part, "element"):
                part._blob = serialize_part_xml(root)  # python-docx has no class for notes.
        self._document.save(saved := io.BytesIO())
        return saved.getvalue()

    def diff(self, typos: Sequence[Typo], path: str) -> bytes:
        raise JaxlangError(f"{path}: a Word file has no diff; correct it with --output")

    def _splice(self, beside: int, at: int, removed: int, inserted: str) -> None:
        number = bisect_right(self._starts, beside) - 1
        number += self._elements[number] is None and not removed
        if (element := self._elements[number]) is not None:
            cut = at - self._starts[number]
            element.text = element.text[:cut] + inserted + element.text[cut + removed :]
            element.set(_SPACE, "preserve")
