"""Suggest what follows Chinese text, or the characters for some pinyin."""

import argparse
import json

from jaxlang.cli import streams


def add_arguments(parser: argparse.ArgumentParser) -> None:
    streams.add_candidate_arguments(parser)
    parser.add_argument("--pinyin", help="as in zhenhao or bjdx; the text may then be left out")
    parser.add_argument("--max-length", type=int, default=4, help="of a phrase, without --pinyin")


def run(arguments: argparse.Namespace) -> None:
    if arguments.pinyin and not (arguments.texts or arguments.file):
        arguments.texts = [""]
    chinese = streams.load_chinese(arguments)
    options = arguments.top_k, arguments.pinyin, arguments.max_length
    for texts in streams.text_batches(arguments):
        streams.write_lines(
            json.dumps({"text": text, "candidates": [candidate._asdict() for candidate in found]})
            if arguments.json
            else streams.candidate_line(found)
            for text, found in zip(texts, chinese.complete(texts, *options), strict=True)
        )
