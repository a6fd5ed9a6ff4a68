"""Find typos in Chinese text files. The exit status is 1 if there are any."""

import argparse
import json
import sys
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from jaxlang.arguments import check_probability, in_chunks
from jaxlang.cli import streams
from jaxlang.data.lines import check_encoding, open_file, read_lines
from jaxlang.errors import JaxlangError
from jaxlang.files import replacing

if TYPE_CHECKING:
    from jaxlang.predictions import Typo

_EXCERPT = 20
_BATCH_CHARACTERS = 1 << 13


class _Line(NamedTuple):
    name: str
    number: int
    typed: str  # With its ending, and any byte-order mark.
    corrected: str
    typos: "list[Typo]"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="default: standard input")
    streams.add_model_arguments(parser)
    parser.add_argument("--threshold", type=float, help="the least probability to report")
    parser.add_argument("--protect", action="append", default=[], metavar="WORD")
    parser.add_argument("--protect-file", type=Path, help="words to leave alone, one on each line")
    parser.add_argument("--output", type=Path, help="write the corrected text to this other file")
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print a JSON object for each typo")
    style.add_argument("--diff", action="store_true", help="print the changes as a unified diff")


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _column(line: _Line, typo: "Typo") -> int:
    return typo.start + 1 - line.typed.startswith("\ufeff")


def _marked(line: _Line) -> Iterator[str]:
    for typo in line.typos:
        before = line.typed[max(typo.start - _EXCERPT, 0) : typo.start].removeprefix("\ufeff")
        after = line.typed[typo.end : typo.end + _EXCERPT].rstrip()
        place = f"{line.name}:{line.number}:{_column(line, typo)}"
        yield f"{place}: {typo.found} → {typo.suggestion} ({typo.probability:.0%})"
        yield f"    {before}{typo.found}{after}".translate(streams.CONTROLS)
        yield f"    {' ' * _width(before)}{'^' * _width(typo.found)}"


def _json(line: _Line) -> Iterator[str]:
    for typo in line.typos:
        place = {"file": line.name, "line": line.number, "column": _column(line, typo)}
        change = {name: getattr(typo, name) for name in ("found", "suggestion", "probability")}
        yield json.dumps(place | change)


def _hunk(line: _Line) -> Iterator[str]:
    yield f"@@ -{line.number} +{line.number} @@"
    for sign, text in zip("-+", (line.typed, line.corrected), strict=True):
        yield sign + text.removesuffix("\n")
        if not text.endswith("\n"):
            yield "\\ No newline at end of file"


def _protected(arguments: argparse.Namespace) -> tuple[str, ...]:
    if arguments.protect_file is None:
        return tuple(arguments.protect)
    with open_file(arguments.protect_file) as file:
        return *arguments.protect, *read_lines(file, arguments.protect_file, arguments.encoding)


def _sources(names: list[str]) -> Iterator[tuple[str, IO[bytes]]]:
    for name in names:
        if name == "-":
            yield "<stdin>", sys.stdin.buffer
        else:
            with open_file(Path(name)) as file:
                yield name.translate(streams.CONTROLS), file


def _checked(arguments: argparse.Namespace) -> Iterator[_Line]:
    from jaxlang.chinese.api import apply_typos

    chinese, protected = streams.load_chinese(arguments), _protected(arguments)
    for name, file in _sources(arguments.files or ["-"]):
        number, lines = 0, read_lines(file, name, arguments.encoding, verbatim=True)
        for batch in in_chunks(lines, 0 if file.isatty() else _BATCH_CHARACTERS):
            found = chinese.check(batch, arguments.threshold, protected)
            for typed, typos in zip(batch, found, strict=True):
                number += 1
                yield _Line(name, number, typed, apply_typos(typed, typos), typos)


def _check_arguments(arguments: argparse.Namespace) -> None:
    check_probability("the threshold", arguments.threshold or 0)
    check_encoding(arguments.encoding)
    paths = [Path(name) for name in arguments.files if name != "-"]
    for path in paths:
        open_file(path).close()
    if arguments.output and len(arguments.files) > 1:
        raise JaxlangError("--output takes the corrections of one file")
    if arguments.output and arguments.output.exists():
        raise JaxlangError(
            f"{arguments.output} exists; --output needs a new file, as a suggestion may be wrong"
        )


def _saved(lines: Iterator[_Line], path: Path, encoding: str) -> Iterator[_Line]:
    with replacing(path) as draft, draft.open("w", encoding=encoding, newline="") as output:
        for line in lines:
            try:
                output.write(line.corrected)
            except UnicodeEncodeError:
                raise JaxlangError(
                    f"{line.name}:{line.number}: {encoding} cannot spell a suggestion; "
                    "convert the file to UTF-8"
                ) from None
            yield line


def run(arguments: argparse.Namespace) -> int:
    _check_arguments(arguments)
    describe = _json if arguments.json else _hunk if arguments.diff else _marked
    lines, faulty = _checked(arguments), set()
    if arguments.output:
        lines = _saved(lines, arguments.output, arguments.encoding)
    for line in lines:
        if not line.typos:
            continue
        header = [f"--- {line.name}", f"+++ {line.name}"] * (
            arguments.diff and line.name not in faulty
        )
        faulty.add(line.name)
        try:
            streams.write_lines([*header, *describe(line)])
        except BrokenPipeError:
            if not arguments.output:  # A reader that stops must not cost the corrected file.
                break
    return int(bool(faulty))
