"""Writing a model's network in a form that runs without this library."""

import os
from pathlib import Path

import numpy as np

from jaxlang.errors import JaxlangError
from jaxlang.export.description import describe
from jaxlang.export.formats import FORMATS
from jaxlang.export.network import Network
from jaxlang.extras import require_extra
from jaxlang.files import check_replaceable, replacing
from jaxlang.pretrained import model_path
from jaxlang.weights import ModelFile

__all__ = ["export_model"]

TOLERANCE = 1e-4
_CHECKED_SHAPES = (1, 3), (5, 9), (2, 70)


def _chosen_format(output: Path, format: str | None) -> str:
    named = output.suffix[1:].lower()
    if format is None:
        return named if named in FORMATS else "onnx"
    if format not in FORMATS:
        raise JaxlangError(f"the format is {format!r}; it must be one of {', '.join(FORMATS)}")
    if named in FORMATS and named != format:
        raise JaxlangError(f"{output}: the format is {format}; end the name in .{format}")
    return format


def export_model(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    format: str | None = None,
    left_only: bool = False,
    force: bool = False,
) -> float:
    """Write a model's network as ONNX or StableHLO, if the result agrees with the model.

    Args:
        source: A run's folder, a model file, or a shipped model's name.
        output: The file to write. It may replace an earlier export in the same format.
        format: "onnx" or "stablehlo". The default is the suffix of `output`, or else ONNX.
        left_only: Make a Chinese model ignore what follows a blank, to give the next character.
        force: Replace `output` even if it is no such export. A model file is never replaced.

    Returns:
        The largest difference between the export's output and the model's.
    """
    output = Path(output)
    format = _chosen_format(output, format)
    write, load, recognises, needs = FORMATS[format]
    source = model_path(source)
    if output.suffix == ".safetensors" or output.resolve() == source.resolve():
        raise JaxlangError(f"{output}: that is a model file's name; end it in .{format}")
    require_extra("export", *needs)
    check_replaceable(output, f"a jaxlang export as {format}", recognises, force)
    file = ModelFile.load(source)
    network = Network(file, left_only)
    with replacing(output) as draft:
        write(network, describe(file, network), draft)
        exported, worst = load(draft), 0.0
        for inputs in map(network.sample, _CHECKED_SHAPES):
            expected = network.reference(*inputs)
            # Relative for large values, such as the log-probability of a rare character.
            errors = np.abs(exported(*inputs) - expected) / np.maximum(np.abs(expected), 1)
            worst = float(np.maximum(worst, errors.max()))
        if not worst <= TOLERANCE:
            raise JaxlangError(f"the export differs from the model by {worst:.1g}; nothing written")
    return worst
