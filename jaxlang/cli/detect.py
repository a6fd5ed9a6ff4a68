"""Name the language of each argument, or of each line of a file or of standard input."""

import argparse
import codecs
import csv
import json
import sys
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from typing import TYPE_CHECKING

from jaxlang.cli.runtime import set_up_prediction
from jaxlang.cli.streams import CONTROLS, add_text_arguments, text_batches, write_lines
from jaxlang.data.lines import MAX_LINE, check_encoding, open_file, read_lines
from jaxlang.errors import JaxlangError

if TYPE_CHECKING:
    from jaxlang.predictions import Candidate

Detect = Callable[[list[str]], list[list["Candidate"]]]

_FORMULA_STARTS = ("=", "+", "-", "@")


def _priors(text: str) -> dict[str, float]:
    try:
        pairs = (item.split("=") for item in text.split(","))
        return {language.strip(): float(weight) for language, weight in pairs}
    except ValueError:
        raise argparse.ArgumentTypeError("write priors as en=5,de=2") from None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_text_arguments(parser)
    parser.add_argument(
        "--column", help="read a CSV or TSV table, and add the language of this column to it"
    )
    parser.add_argument(
        "--languages",
        type=lambda text: [code.strip() for code in text.split(",")],
        help="as in de,nl",
    )
    parser.add_argument("--priors", type=_priors, help="factors on the odds, as in en=5,de=2")
    parser.add_argument("--min-confidence", type=float, default=0.0, help="from 0 to 1")
    parser.add_argument("--top-k", type=int, default=1, help="how many candidates to show")
    parser.add_argument(
        "--format", choices=["table", "tsv", "jsonl"], help="default: table on a terminal, else tsv"
    )
    parser.add_argument(
        "--json",
        dest="format",
        action="store_const",
        const="jsonl",
        help="the same as --format=jsonl",
    )


def _candidates(found: list["Candidate"], top_k: int) -> Iterable[tuple[str, str]]:
    shown = [(value, f"{probability:.4f}") for value, probability in found] or [("unknown", "")]
    return shown + [("", "")] * (top_k - len(shown))


def _as_cell(text: str) -> str:
    """Text that stays one cell, and that a spreadsheet will not run or unquote."""
    text = text if text.isprintable() else text.translate(CONTROLS)
    text = "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text


def _tsv_row(text: str, found: list["Candidate"], top_k: int) -> str:
    return "\t".join(
        [_as_cell(text), *(f"{_as_cell(value)}\t{p}" for value, p in _candidates(found, top_k))]
    )


def _table_row(text: str, found: list["Candidate"], top_k: int) -> str:
    # The text comes last, so that columns line up without seeing every row first.
    cells = (
        f"{value:<8}{f'{float(p):.1%}' if p else '':>7}" for value, p in _candidates(found, top_k)
    )
    return "   ".join([*cells, text]).translate(CONTROLS)


def _json_row(text: str, found: list["Candidate"], top_k: int) -> str:
    candidates = [{"language": value, "probability": round(p, 4)} for value, p in found]
    best = candidates[0] if found else {"language": None, "probability": None}
    return json.dumps({"text": text, **best} | ({"candidates": candidates} if top_k > 1 else {}))


def _print_table(arguments: argparse.Namespace, top_k: int, detect: Detect) -> None:
    from jaxlang.cli.columns import with_columns

    if arguments.texts or arguments.format:
        raise JaxlangError("--column keeps a table's own format, and takes no texts or --format")
    ranks = ["", *(f"_{rank}" for rank in range(2, top_k + 1))]
    headings = [f"{name}{rank}" for rank in ranks for name in ("language", "probability")]

    def new_cells(texts: list[str]) -> list[list[str]]:
        return [[c for pair in _candidates(found, top_k) for c in pair] for found in detect(texts)]

    check_encoding(arguments.encoding)
    csv.field_size_limit(MAX_LINE)
    name = arguments.file or "standard input"
    with open_file(arguments.file) if arguments.file else nullcontext(sys.stdin.buffer) as file:
        lines = read_lines(file, name, arguments.encoding, verbatim=True)
        blocks = with_columns(lines, str(name), arguments.column, headings, new_cells)
        for block in codecs.iterencode(blocks, arguments.encoding, "replace"):
            sys.stdout.buffer.write(block)
            sys.stdout.flush()


def run(arguments: argparse.Namespace) -> None:
    from jaxlang.detector.api import SHIPPED, LanguageDetector

    set_up_prediction()
    detector = LanguageDetector.load(arguments.model or SHIPPED)
    top_k = min(arguments.top_k, len(detector.languages))
    options = top_k, arguments.languages, arguments.priors, arguments.min_confidence

    def detect(texts: list[str]) -> list[list["Candidate"]]:
        return [found if best else [] for best, found in detector.detect_and_rank(texts, *options)]

    detect([])  # Refuses bad options before any output.
    if arguments.column is not None:
        return _print_table(arguments, top_k, detect)
    style = arguments.format or ("table" if sys.stdout.isatty() else "tsv")
    row = {"table": _table_row, "tsv": _tsv_row, "jsonl": _json_row}[style]
    header = ["   ".join([f"{'language':<15}"] * top_k + ["text"])] if style == "table" else []
    for texts in text_batches(arguments):
        rows = [row(text, found, top_k) for text, found in zip(texts, detect(texts), strict=True)]
        write_lines([*header, *rows])
        header = []
