"""The model file: weights, with all else that prediction needs in the safetensors metadata."""

import json
import os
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


def quantised(weights: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Each matrix or stack of them as bytes, with a scale for each row."""
    stored = dict(weights)
    for name, array in weights.items():
        if array.ndim >= 2:
            scale = np.maximum(np.abs(array).max(-1, keepdims=True), 1e-30) / 127
            stored |= {name: np.rint(array / scale).astype(np.int8), name + _SCALE: scale}
    return stored


@dataclass(frozen=True)
class ModelFile:
    config: Config
    vocabulary: Vocabulary
    labels: tuple[str, ...]
    data_fingerprint: str
    weights: dict[str, np.ndarray]

    def weight(self, name: str) -> np.ndarray:
        """One array as float32, however it is stored."""
        array = self.weights[name].astype(np.float32)
        return array * self.weights[name + _SCALE] if name + _SCALE in self.weights else array

    def save(self, path: Path) -> None:
        header = {
            "format_version": FORMAT_VERSION,
            "config": to_dict(self.config),
            "vocabulary": self.vocabulary.characters,
            "labels": self.labels,
            "data_fingerprint": self.data_fingerprint,
        }
        # safetensors reads an array's buffer without regard to its strides.
        arrays = {name: np.asarray(array, order="C") for name, array in self.weights.items()}
        write_atomically(path, safetensors.numpy.save(arrays, {"jaxlang": json.dumps(header)}))

    @classmethod
    def load(cls, source: str | os.PathLike[str]) -> "ModelFile":
        """Read a model file, or the one in a run folder. No code in the file is run."""
        path = Path(source) / MODEL_FILE if Path(source).is_dir() else Path(source)
        if not path.is_file():
            raise JaxlangError(f"{path}: no such model file")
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
                return cls(
                    from_dict(header["config"]),
                    Vocabulary(header["vocabulary"]),
                    tuple(header["labels"]),
                    header["data_fingerprint"],
                    {name: file.get_tensor(name) for name in file.keys()},  # noqa: SIM118
                )
        except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise JaxlangError(f"{path}: truncated, or not a model file ({error})") from error


def under(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of one part of a model file, without its prefix."""
    return {n.removeprefix(prefix): array for n, array in arrays.items() if n.startswith(prefix)}
