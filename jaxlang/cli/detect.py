"""Name the language of each argument, or of each line of a file or of standard input."""

import argparse
import json
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from jaxlang.cli.runtime import set_up_prediction
from jaxlang.cli.streams import CONTROLS, add_text_arguments, text_batches, write_lines

if TYPE_CHECKING:
    from jaxlang.predictions import Candidate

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


def run(arguments: argparse.Namespace) -> None:
    from jaxlang.detector.api import SHIPPED, LanguageDetector

    set_up_prediction()
    detector = LanguageDetector.load(arguments.model or SHIPPED)
    top_k = min(arguments.top_k, len(detector.languages))
    options = top_k, arguments.languages, arguments.priors, arguments.min_confidence
    detector.detect_and_rank([], *options)  # Refuses bad options before any output.
    style = arguments.format or ("table" if sys.stdout.isatty() else "tsv")
    row = {"table": _table_row, "tsv": _tsv_row, "jsonl": _json_row}[style]
    header = ["   ".join([f"{'language':<15}"] * top_k + ["text"])] if style == "table" else []
    for texts in text_batches(arguments):
        results = zip(texts, detector.detect_and_rank(texts, *options), strict=True)
        rows = [row(text, found if language else [], top_k) for text, (language, found) in results]
        write_lines([*header, *rows])
        header = []
