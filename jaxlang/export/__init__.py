"""Writing a model's network in a form that runs without this library."""

import os
from pathlib import Path

import numpy as np

from jaxlang.errors import JaxlangError
from jaxlang.export.description import describe
from jaxlang.export.formats import FORMATS
from jaxlang.export.network import Network
from jaxlang.extras import require_extra
from jaxlang.files import replacing
from jaxlang.weights import ModelFile

TOLERANCE = 1e-4
_CHECKED_SHAPES = (1, 3), (5, 9), (2, 70)


def export_model(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    format: str = "onnx",
    left_only: bool = False,
) -> float:
    """Write `output` if it agrees with the model, and return the largest difference."""
    if format not in FORMATS:
        raise JaxlangError(f"the format is {format!r}; it must be one of {', '.join(FORMATS)}")
    write, load, needs = FORMATS[format]
    require_extra("export", *needs)
    file = ModelFile.load(source)
    network = Network(file, left_only)
    with replacing(Path(output)) as draft:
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
