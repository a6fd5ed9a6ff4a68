"""The latency of a model's ONNX file in onnxruntime, beside the same network in JAX.

python -m benchmarks.exported [MODEL...]
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import describe_machine, markdown_table, time_calls
from jaxlang.export import export_model
from jaxlang.export.formats import load_onnx
from jaxlang.export.network import Network
from jaxlang.models.inference import compile_predictor
from jaxlang.pretrained import SHIPPED, model_path
from jaxlang.weights import ModelFile


def milliseconds(run: partial) -> float:
    np.asarray(run())
    return 1e3 * time_calls(lambda: np.asarray(run()), lambda: None, seconds=1)["seconds"]


def main(names: list[str]) -> None:
    rows = []
    for name in names or SHIPPED:
        with tempfile.TemporaryDirectory() as scratch:
            export_model(model_path(name), Path(scratch, "model.onnx"))
            onnx = load_onnx(Path(scratch, "model.onnx"))
        network = Network(ModelFile.load(model_path(name)))
        native = compile_predictor(lambda model, *inputs: model(*inputs), network.model)
        for batch in (1, 64):
            tokens, *blanks = network.sample((batch, 32 if "blanks" in network.inputs else 12))
            inputs = tokens, *(b[:, :1] if b.ndim == 2 else b for b in blanks)
            times = (milliseconds(partial(run, *inputs)) for run in (onnx, native))
            rows.append([name, "{} × {}".format(*tokens.shape), *(f"{ms:.2f}" for ms in times)])
    print(describe_machine("jax", "onnxruntime"), end="\n\n")
    print(markdown_table(["model", "batch × length", "onnxruntime, ms", "JAX, ms"], rows))


if __name__ == "__main__":
    main(sys.argv[1:])
