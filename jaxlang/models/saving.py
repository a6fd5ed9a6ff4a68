"""Writing a model file for a model that was trained outside `jaxlang.train`."""

import dataclasses
import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import nnx

from jaxlang.config import Config, WordData
from jaxlang.data.text import normalise_text
from jaxlang.data.vocabulary import END, SPECIAL_TOKENS, START, Vocabulary
from jaxlang.errors import JaxlangError
from jaxlang.files import check_replaceable
from jaxlang.models.saved import named_weights, restore_model, with_weights
from jaxlang.weights import MODEL_FILE, ModelFile


def save_model(
    destination: str | os.PathLike[str],
    model: nnx.Module,
    config: Config,
    vocabulary: Vocabulary,
    labels: Sequence[str] = (),
    *,
    force: bool = False,
) -> Path:
    """Save a model from your own loop, so that `load_model` and every command open it.

    Args:
        destination: A file name that ends in .safetensors, or a folder to hold model.safetensors.
        model: One of this package's models.
        config: `config.model` is what `model` was built from, and `config.data` says how its text
            was normalised and cut.
        vocabulary: What turned that text into tokens.
        labels: The label of each logit. A Chinese model has none.
        force: Replace the file even if `save_model` did not write it.

    Returns:
        The path of the file.
    """
    path = Path(destination)
    if path.suffix != ".safetensors" and not path.is_file():
        path /= MODEL_FILE
    check_replaceable(path, "a file from save_model", _is_from_save_model, force)
    config.check()
    if not all(isinstance(label, str) for label in labels) or len(set(labels)) < len(labels):
        raise JaxlangError("the labels must be strings, each different from the others")
    if isinstance(config.data, WordData):
        config = dataclasses.replace(config, data=_text_rules(config.data, vocabulary))
    weights = {name: np.asarray(array, np.float32) for name, array in named_weights(model).items()}
    file = ModelFile(config, vocabulary, tuple(map(str, labels)), "", weights)
    _check_rebuilds(file, with_weights(model, jax.device_put(weights)))
    path.parent.mkdir(parents=True, exist_ok=True)
    file.save(path)
    return path


def _is_from_save_model(path: Path) -> bool:
    try:
        return not ModelFile.load(path).data_fingerprint
    except JaxlangError:
        return False


def _text_rules(data: WordData, vocabulary: Vocabulary) -> WordData:
    """`data` with its automatic rules settled, if they can produce the whole vocabulary."""
    characters = vocabulary.characters
    others = [c for c in characters if unicodedata.category(c)[0] not in "LM"]
    keep = data.keep if data.keep != "auto" else "all" if others or data.path else "letters"
    capitals = [c for c in characters if c.isupper() and normalise_text(c) != c]
    if unread := capitals + (others if keep == "letters" else []):
        raise JaxlangError(
            f"the vocabulary has {unread[0]!r}, which text never has once data.keep={keep!r} "
            "has normalised it; train on normalised text"
        )
    return dataclasses.replace(data, keep=keep, max_length=data.length)


def _check_rebuilds(file: ModelFile, model: Any) -> None:
    """Shapes are not enough: a model with another kind of pooling has the same ones."""
    problem = "the model is not the one that the config, vocabulary and labels describe"
    try:
        rebuilt = restore_model(file)
    except JaxlangError as error:
        raise JaxlangError(f"{problem} ({error})") from error
    last = len(file.vocabulary) - 1
    tokens = np.array([[START, last, min(SPECIAL_TOKENS, last), END]], np.int32)
    inputs = (tokens,) if isinstance(file.config.data, WordData) else (tokens, np.int32([1]))
    model.eval()
    ours, theirs = jax.jit(lambda *models: [m(*inputs) for m in models])(rebuilt, model)
    if ours.shape != theirs.shape or not np.allclose(ours, theirs, 1e-4, 1e-4, equal_nan=True):
        raise JaxlangError(f"{problem} (their outputs differ)")
