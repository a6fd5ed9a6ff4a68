"""Write a model's network as ONNX or StableHLO, and check it against the model."""

import argparse
from pathlib import Path

from jaxlang.cli.runtime import set_up_prediction
from jaxlang.errors import JaxlangError
from jaxlang.pretrained import model_name, model_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a run, a model file, detector or chinese")
    parser.add_argument(
        "--format", choices=["onnx", "stablehlo"], help="default: as --output ends, or onnx"
    )
    parser.add_argument("--output", type=Path, help="default: the model's name, in this folder")
    parser.add_argument("--left-only", action="store_true", help="for the next Chinese character")
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")


def run(arguments: argparse.Namespace) -> None:
    source = model_path(arguments.model)
    output = arguments.output or Path(f"{model_name(source)}.{arguments.format or 'onnx'}")
    if output.exists() and not arguments.force:
        raise JaxlangError(f"{output} exists; choose another --output, or pass --force")

    set_up_prediction()
    from jaxlang.export import export_model

    difference = export_model(
        source, output, arguments.format, arguments.left_only, arguments.force
    )
    size = output.stat().st_size / 1e6
    print(f"Wrote {output} ({size:.1f} MB); it matches the model within {difference:.0e}")
