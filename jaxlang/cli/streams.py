"""Texts in and lines out, for the commands that call a predictor."""

import argparse
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from jaxlang.arguments import in_chunks
from jaxlang.cli.runtime import set_up_prediction
from jaxlang.data.lines import open_file, read_lines
from jaxlang.errors import JaxlangError

if TYPE_CHECKING:
    from jaxlang.chinese.api import CharPredictor
    from jaxlang.predictions import Candidate

CONTROLS = dict.fromkeys([*range(32), *range(127, 160), 0x2028, 0x2029], " ")
_BATCH_CHARACTERS = 1 << 16


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", default="utf-8", help="of the file or standard input")
    parser.add_argument("--model", help="a run's folder, a model file or a shipped model's name")


def add_text_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("texts", nargs="*", metavar="TEXT")
    parser.add_argument("--file", type=Path, help="read a text from each line of this file")
    add_model_arguments(parser)


def add_bert_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bert",
        metavar="FOLDER",
        help="a BERT checkpoint, for the one that --model=large downloads",
    )


def add_candidate_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_arguments(parser)
    add_bert_argument(parser)
    parser.add_argument("--top-k", type=int, default=5, help="how many candidates to show")
    parser.add_argument("--json", action="store_true", help="print a JSON object for each text")


def load_chinese(arguments: argparse.Namespace) -> "CharPredictor":
    from jaxlang.chinese.api import SHIPPED, CharPredictor

    set_up_prediction()
    return CharPredictor.load(arguments.model or SHIPPED, arguments.bert)


def text_batches(arguments: argparse.Namespace) -> Iterator[list[str]]:
    """The arguments, the file's lines or those of standard input; one at a time if typed."""
    if arguments.texts and arguments.file:
        raise JaxlangError("give texts or --file, not both")
    if arguments.texts:
        yield from in_chunks(arguments.texts)
    elif arguments.file:
        with open_file(arguments.file) as file:
            lines = read_lines(file, arguments.file, arguments.encoding)
            yield from in_chunks(lines, _BATCH_CHARACTERS)
    else:
        lines = read_lines(sys.stdin.buffer, "standard input", arguments.encoding)
        yield from in_chunks(lines, 0 if sys.stdin.isatty() else _BATCH_CHARACTERS)


def write_lines(lines: Iterable[str]) -> None:
    """As UTF-8, whatever the locale."""
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode(errors="replace"))
    sys.stdout.flush()


def candidate_line(candidates: "list[Candidate]") -> str:
    return "   ".join(f"{value} {probability:.1%}" for value, probability in candidates).translate(
        CONTROLS
    )
