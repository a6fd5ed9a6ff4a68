"""Suggest characters for each _ in Chinese text."""

import argparse
import json

from jaxlang.cli import streams
from jaxlang.errors import JaxlangError

add_arguments = streams.add_candidate_arguments


def run(arguments: argparse.Namespace) -> None:
    if any("_" not in text and "＿" not in text for text in arguments.texts):
        raise JaxlangError("mark each missing character with _, as in 一_两得")
    chinese = streams.load_chinese(arguments)
    for texts in streams.text_batches(arguments):
        for text, blanks in zip(texts, chinese.fill(texts, arguments.top_k), strict=True):
            if arguments.json:
                records = [[candidate._asdict() for candidate in blank] for blank in blanks]
                streams.write_lines([json.dumps({"text": text, "blanks": records})])
                continue
            first, *pieces = text.replace("＿", "_").split("_")
            filled = (blank[0].value + piece for blank, piece in zip(blanks, pieces, strict=True))
            choices = (f"  {streams.candidate_line(blank)}" for blank in blanks)
            streams.write_lines(["".join([first, *filled]).translate(streams.CONTROLS), *choices])
