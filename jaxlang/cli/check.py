"""Find typos in Chinese files and folders. The exit status is 1 if there are any."""

import argparse
import json
import re
import sys
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from jaxlang.arguments import check_probability
from jaxlang.chinese.documents.sources import FORMATS, Source, find_sources, open_source
from jaxlang.cli import streams
from jaxlang.data.lines import check_encoding
from jaxlang.errors import JaxlangError
from jaxlang.files import write_atomically

if TYPE_CHECKING:
    from jaxlang.predictions import Typo

_EXCERPT = 20
_LINE_END = re.compile(r"\r\n?|\n")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="PATH", help="default: standard input")
    streams.add_model_arguments(parser)
    streams.add_bert_argument(parser)
    parser.add_argument("--format", choices=FORMATS, help="default: by each file's suffix")
    parser.add_argument("--threshold", type=float, help="the least probability to report")
    parser.add_argument("--protect", action="append", default=[], metavar="WORD")
    parser.add_argument(
        "--protect-file",
        type=Path,
        action="append",
        default=[],
        help="a list of words to leave alone",
    )
    parser.add_argument(
        "--replacements-file",
        type=Path,
        action="append",
        default=[],
        help="a wrong and a right form on each line",
    )
    parser.add_argument("--output", type=Path, help="write the corrected file to this new path")
    style = parser.add_mutually_exclusive_group()
    style.add_argument("--json", action="store_true", help="print a JSON object for each typo")
    style.add_argument("--diff", action="store_true", help="print the changes as a unified diff")


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def _report(name: str, text: str, typos: "list[Typo]", as_json: bool) -> Iterator[str]:
    starts = [int(text.startswith("\ufeff")), *(end.end() for end in _LINE_END.finditer(text))]
    for start, end, found, suggestion, probability in typos:
        line = bisect_right(starts, start)
        column = start - starts[line - 1] + 1
        if as_json:
            where = {"file": name, "line": line, "column": column}
            change = {"found": found, "suggestion": suggestion, "probability": probability}
            yield json.dumps(where | change)
            continue
        before = text[max(start - _EXCERPT, starts[line - 1]) : start]
        after = _LINE_END.split(text[end : end + _EXCERPT])[0].rstrip()
        edit = f"{found} → {suggestion}"
        if not (found and suggestion):
            edit = f"delete {found}" if found else f"insert {suggestion}"
        yield f"{name}:{line}:{column}: {edit} ({probability:.0%})"
        yield f"    {before}{found}{after}".translate(streams.CONTROLS)
        yield f"    {' ' * _width(before)}{'^' * (_width(found) or 1)}"


def _check_arguments(arguments: argparse.Namespace, sources: list[Source]) -> None:
    check_probability("the threshold", arguments.threshold or 0)
    check_encoding(arguments.encoding)
    if arguments.output and len(sources) > 1:
        raise JaxlangError("--output takes the corrections of one file")
    if arguments.output and arguments.output.exists():
        raise JaxlangError(
            f"{arguments.output} exists; --output needs a new file, as a suggestion may be wrong"
        )
    if arguments.output and not arguments.output.parent.is_dir():
        raise JaxlangError(f"{arguments.output}: cannot be written (no such folder)")


def run(arguments: argparse.Namespace) -> int:
    from jaxlang.chinese.word_lists import read_protected, read_replacements

    sources = find_sources(arguments.files or ["-"], arguments.format)
    _check_arguments(arguments, sources)
    lists = [word for path in arguments.protect_file for word in read_protected(path)]
    pairs = dict(p for path in arguments.replacements_file for p in read_replacements(path).items())
    check = partial(
        streams.load_chinese(arguments).check,
        threshold=arguments.threshold,
        protected=(*arguments.protect, *lists),
        replacements=pairs,
    )
    status = 0
    for source in sources:
        name = source.name.translate(streams.CONTROLS)
        try:
            document = open_source(source, arguments.encoding)
            typos = check(document.text, format=source.text_format)
            if arguments.output:
                write_atomically(arguments.output, document.corrected(typos))
            diff = document.diff(typos, source.name) if arguments.diff and typos else b""
        except JaxlangError as error:
            if len(sources) == 1:
                raise
            print("error:", error, file=sys.stderr)  # One bad file must not hide the others' typos.
            status = 2
            continue
        status = max(status, int(bool(typos)))
        try:
            if arguments.diff:
                sys.stdout.buffer.write(diff)
                sys.stdout.flush()
            elif typos:
                streams.write_lines(_report(name, document.text, typos, arguments.json))
        except BrokenPipeError:
            break
    return status
