"""The documents that a list of files and folders names."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jaxlang.arguments import MAX_TEXT
from jaxlang.chinese.documents.encoded import EncodedText
from jaxlang.chinese.documents.word import WordFile
from jaxlang.data.lines import open_file
from jaxlang.errors import JaxlangError

_SUFFIXES = {
    "text": (".txt",),
    "markdown": (".md", ".markdown", ".mdx"),
    "srt": (".srt",),
    "html": (".html", ".htm", ".xhtml"),
    "docx": (".docx",),
}
FORMATS = tuple(_SUFFIXES)
_FORMAT_OF = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes}
_SKIPPED = ".", "~$", "node_modules"  # Hidden files, Word's lock files, and others' packages.


class Source(NamedTuple):
    path: Path | None  # None is standard input.
    format: str

    @property
    def name(self) -> str:
        return "<stdin>" if self.path is None else str(self.path)

    @property
    def text_format(self) -> str:
        return "text" if self.format == "docx" else self.format


def _documents_under(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise error

    for root, folders, files in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(_SKIPPED))
        paths = (Path(root, name) for name in sorted(files) if not name.startswith(_SKIPPED))
        yield from (path for path in paths if path.suffix.lower() in _FORMAT_OF and path.is_file())


def find_sources(names: Sequence[str], format: str | None) -> list[Source]:
    """`-` is standard input. Without `format`, a file of an unknown suffix is plain text."""
    paths: list[Path | None] = []
    for name in names:
        if name == "-":
            paths.append(None)
        elif not Path(name).is_dir():
            if not Path(name).is_fifo():  # Closing a pipe would end its writer.
                open_file(Path(name)).close()
            paths.append(Path(name))
        elif found := list(_documents_under(Path(name))):
            paths += found
        else:
            raise JaxlangError(f"{name}: no file in this folder ends in {', '.join(_FORMAT_OF)}")
    return [
        Source(path, format or _FORMAT_OF.get(path.suffix.lower() if path else "", "text"))
        for path in dict.fromkeys(paths)
    ]


def open_source(source: Source, encoding: str) -> EncodedText | WordFile:
    most = -1 if source.format == "docx" else 4 * MAX_TEXT + 4  # A character has at most 4 bytes.
    if source.path is None:
        content = sys.stdin.buffer.read(most)
    else:
        with open_file(source.path) as file:
            content = file.read(most)
    if len(content) != most:
        name = source.name
        document = WordFile(content, name) if most < 0 else EncodedText(content, name, encoding)
        if len(document.text) <= MAX_TEXT:
            return document
    raise JaxlangError(f"{source.name}: over the limit of {MAX_TEXT:,} characters; split it")
