"""Writing and running each exported format."""

import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.extend
import numpy as np

from jaxlang.export.network import Network

Runner = Callable[..., np.ndarray]


def _drop_unused_constants(graph: Any) -> set[str]:
    """onnxruntime would warn of each. Returns the names that the graph reads."""
    read = {output.name for output in graph.output}
    for node in graph.node:
        read.update(node.input)
        for attribute in node.attribute:
            read |= _drop_unused_constants(attribute.g) if attribute.HasField("g") else set()
    for constant in [constant for constant in graph.initializer if constant.name not in read]:
        graph.initializer.remove(constant)
    return read


def _write_onnx(network: Network, description: dict[str, Any], path: Path) -> None:
    import jax2onnx

    # The converter swaps jax.numpy for its own versions while it traces, and some of those fail
    # on dynamic shapes. A program that is already traced needs only its rules for primitives.
    shapes = network.shapes()
    program = jax.extend.core.jaxpr_as_fun(jax.make_jaxpr(network.portable)(*shapes))
    names = {"input_names": list(network.inputs), "output_names": [network.output]}
    graph = jax2onnx.to_onnx(program, shapes, model_name="jaxlang", **names)
    _drop_unused_constants(graph.graph)
    graph.metadata_props.add(key="jaxlang", value=json.dumps(description))
    path.write_bytes(graph.SerializeToString())


def load_onnx(path: Path) -> Runner:
    """The ONNX file at `path` as a function of NumPy arrays, on a CPU."""
    import onnxruntime

    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    names = [node.name for node in session.get_inputs()]
    return lambda *inputs: session.run(None, dict(zip(names, inputs, strict=True)))[0]


def _is_onnx_export(path: Path) -> bool:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except DecodeError:
        return False
    return any(entry.key == "jaxlang" for entry in model.metadata_props)


def _write_stablehlo(network: Network, description: dict[str, Any], path: Path) -> None:
    with jax.default_matmul_precision("highest"):
        export = jax.export.export(jax.jit(network.portable), platforms=["cpu", "cuda", "tpu"])
        path.write_bytes(export(*network.shapes()).serialize())
    # JAX reads from the start of the file and a zip reader from its end, so one file serves both.
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("jaxlang.json", json.dumps(description))


def _load_stablehlo(path: Path) -> Runner:
    exported = jax.export.deserialize(bytearray(path.read_bytes()))
    return lambda *inputs: np.asarray(exported.call(*inputs))


def _is_stablehlo_export(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            entries = [(entry.filename, entry.header_offset > 0) for entry in archive.infolist()]
    except zipfile.BadZipFile:
        return False
    return entries == [("jaxlang.json", True)]


class Format(NamedTuple):
    """How to write, run and recognise a format, and the modules that this needs."""

    write: Callable[[Network, dict[str, Any], Path], None]
    load: Callable[[Path], Runner]
    recognises: Callable[[Path], bool]
    needs: tuple[str, ...]


FORMATS = {
    "onnx": Format(_write_onnx, load_onnx, _is_onnx_export, ("jax2onnx", "onnxruntime")),
    "stablehlo": Format(_write_stablehlo, _load_stablehlo, _is_stablehlo_export, ("flatbuffers",)),
}
