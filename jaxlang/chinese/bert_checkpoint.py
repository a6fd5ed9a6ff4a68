"""A BERT masked-language checkpoint in Hugging Face's layout, from the hub or from a folder."""

import json
import logging
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors

from jaxlang.data.lines import open_file, read_lines
from jaxlang.errors import JaxlangError
from jaxlang.progress import report_progress

logger = logging.getLogger(__name__)

DEFAULT_BERT = "google-bert/bert-base-chinese"
_FILES = "config.json", "vocab.txt", "model.safetensors"
_OLD_NAMES = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}
_ACTIVATIONS = "gelu", "gelu_new", "relu"
_MARKS = "[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"


def _download() -> Path:
    """The folder of the default checkpoint. Only the first call needs the network."""
    import huggingface_hub as hub

    cached = [hub.try_to_load_from_cache(DEFAULT_BERT, name) for name in _FILES]
    if all(isinstance(path, str) for path in cached):
        return Path(str(cached[0])).parent
    logger.info("Downloading %s (412 MB) from Hugging Face, once", DEFAULT_BERT)

    class Bar(hub.utils.tqdm):  # type: ignore[name-defined]
        """The hub's progress bar, which also logs its progress for a server to show."""

        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options)
            self.done = options.get("initial", 0)  # A disabled bar does not count.

        def update(self, n: float | None = 1) -> Any:
            self.done += int(n or 0)
            report_progress("Downloading BERT", self.done, int(self.total or self.done))
            return super().update(n)

    try:
        paths = [hub.hf_hub_download(DEFAULT_BERT, name, tqdm_class=Bar) for name in _FILES]
    except Exception as error:  # The client passes on its HTTP library's errors, of any type.
        raise JaxlangError(
            f"cannot download {DEFAULT_BERT} ({type(error).__name__}); "
            f"put its {', '.join(_FILES)} in a folder, and name that in the bert option"
        ) from error
    return Path(paths[0]).parent


def open_checkpoint(source: str | os.PathLike[str]) -> "Checkpoint":
    """`source` is a folder, or `DEFAULT_BERT`."""
    return Checkpoint(_download() if source == DEFAULT_BERT else Path(source).expanduser())


class Checkpoint:
    """Its arrays are read one at a time, so the float32 weights are never all in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        if missing := [name for name in _FILES if not (folder / name).is_file()]:
            raise JaxlangError(f"{folder}: not a BERT checkpoint, since it has no {missing[0]}")
        with open_file(folder / "vocab.txt") as file:
            # Some entries are Unicode line breaks, so str.splitlines would misnumber the rest.
            self.tokens = {piece: i for i, piece in enumerate(read_lines(file, file.name))}
        try:
            config = json.loads((folder / "config.json").read_bytes())
            self.depth, self.heads = config["num_hidden_layers"], config["num_attention_heads"]
            self.max_length = config["max_position_embeddings"]
            with self._open() as weights:
                self._names = {_modern(name): name for name in weights.keys()}  # noqa: SIM118
        except (ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
            raise JaxlangError(f"{folder}: damaged, or not a BERT checkpoint ({error})") from error
        self.epsilon = config.get("layer_norm_eps", 1e-12)
        self.activation = config.get("hidden_act", "gelu")
        if self.activation not in _ACTIVATIONS:
            raise JaxlangError(f"{folder}: hidden_act must be one of {', '.join(_ACTIVATIONS)}")
        if config.get("position_embedding_type", "absolute") != "absolute":
            raise JaxlangError(f"{folder}: position_embedding_type must be absolute")
        if missing := [mark for mark in (*_MARKS, "的") if mark not in self.tokens]:
            raise JaxlangError(f"{folder}: not a Chinese BERT, since vocab.txt has no {missing[0]}")

    def _open(self) -> safetensors.safe_open:
        return safetensors.safe_open(self.folder / "model.safetensors", "numpy")

    def array(self, name: str) -> np.ndarray:
        if name not in self._names:
            raise JaxlangError(f"{self.folder}: not a BERT masked language model; it has no {name}")
        with self._open() as weights:
            return weights.get_tensor(self._names[name]).astype(np.float32, copy=False)

    def layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.array(f"{name}.weight"), self.array(f"{name}.bias")

    def decoder(self) -> tuple[np.ndarray, np.ndarray]:
        """The output layer. A checkpoint leaves out whatever is tied to another array."""
        weight, bias = "cls.predictions.decoder.weight", "cls.predictions.decoder.bias"
        return (
            self.array(
                weight if weight in self._names else "bert.embeddings.word_embeddings.weight"
            ),
            self.array(bias if bias in self._names else "cls.predictions.bias"),
        )


def _modern(name: str) -> str:
    for old, new in _OLD_NAMES.items():
        name = name.replace(old, new)
    return name
