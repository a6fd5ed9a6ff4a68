"""The model file: weights, with all else that prediction needs in the safetensors metadata."""

import json
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from jaxlang.config import Config, from_dict, to_dict
from jaxlang.data.vocabulary import Vocabulary
from jaxlang.errors import JaxlangError
from jaxlang.files import write_atomically

FORMAT_VERSION = 1
MODEL_FILE = "model.safetensors"
_SCALE = ":scale"


def checksum(array: np.ndarray) -> int:
    """The CRC-32 of an array's bytes, which finds damage at over a gigabyte a second."""
    return zlib.crc32(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)


def quantised(weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """`weights` with each matrix, or stack of them, as int8 with a scale for each row."""
    stored = dict(weights)
    for name, array in weights.items():
        if array.ndim >= 2:
            scale = np.maximum(np.abs(array).max(-1, keepdims=True), 1e-30) / 127
            stored |= {name: np.rint(array / scale).astype(np.int8), name + _SCALE: scale}
    return stored


@dataclass(frozen=True)
class ModelFile:
    """The contents of a model file.

    Attributes:
        config: The settings that the model was built and trained with.
        vocabulary: Turns characters into the model's tokens.
        labels: The label of each logit. A Chinese model has none.
        data_fingerprint: Identifies the training data. It is empty in a file from `save_model`.
        weights: The arrays by dotted name, as they are stored.
        step: The training step that the weights come from, where the file says.
    """

    config: Config
    vocabulary: Vocabulary
    labels: tuple[str, ...]
    data_fingerprint: str
    weights: dict[str, np.ndarray]
    step: int | None = None

    def weight(self, name: str) -> np.ndarray:
        """The array called `name` as float32, however it is stored."""
        array = self.weights[name].astype(np.float32)
        return array * self.weights[name + _SCALE] if name + _SCALE in self.weights else array

    def save(self, path: Path) -> None:
        """Write the file at `path`, with a checksum for each array."""
        # safetensors reads an array's buffer without regard to its strides.
        arrays = {name: np.asarray(array, order="C") for name, array in self.weights.items()}
        header = {
            "format_version": FORMAT_VERSION,
            "config": to_dict(self.config),
            "vocabulary": self.vocabulary.characters,
            "labels": self.labels,
            "data_fingerprint": self.data_fingerprint,
            "step": self.step,
            "checksums": {name: checksum(arrays[name]) for name in sorted(arrays)},
        }
        write_atomically(path, safetensors.numpy.save(arrays, {"jaxlang": json.dumps(header)}))

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> "ModelFile":
        """Read a model file and verify its checksums, if it has any. No code in it is run.

        Args:
            source: A model file, or a run's folder.

        Returns:
            The file's contents.
        """
        path = Path(source) / MODEL_FILE if Path(source).is_dir() else Path(source)
        if not path.is_file():
            saved = any((path.parent / "checkpoints").glob("[0-9]*")) and path.name == MODEL_FILE
            advice = "; the run's train command restores it from a checkpoint" if saved else ""
            raise JaxlangError(f"{path}: no such model file{advice}")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {}).get("jaxlang", "null"))
                if header is None:
                    raise JaxlangError(f"{path}: a safetensors file, but not a jaxlang model")
                if header["format_version"] > FORMAT_VERSION:
                    raise JaxlangError(
                        f"{path}: model format {header['format_version']} is newer than this "
                        f"jaxlang reads ({FORMAT_VERSION}); upgrade jaxlang"
                    )
                weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                for name, expected in header.get("checksums", {}).items():
                    if checksum(weights[name]) != expected:
                        raise JaxlangError(f"{path}: damaged ({name} fails its checksum)")
                return cls(
                    from_dict(header["config"]),
                    Vocabulary(header["vocabulary"]),
                    tuple(header["labels"]),
                    header["data_fingerprint"],
                    weights,
                    header.get("step"),
                )
        except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise JaxlangError(f"{path}: truncated, or not a model file ({error})") from error


def under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The `arrays` whose names start with `prefix`, under their names without it."""
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}
