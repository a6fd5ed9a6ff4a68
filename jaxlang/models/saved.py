"""Between a config or a model file and a live model."""

import os
from typing import Any

import jax
from flax import nnx

from jaxlang.config import (
    CNNConfig,
    Config,
    RecurrentClozeConfig,
    RecurrentConfig,
    TransformerClozeConfig,
    TransformerConfig,
)
from jaxlang.errors import JaxlangError
from jaxlang.models.classifiers import CharCNN, GRUClassifier, TransformerClassifier
from jaxlang.models.cloze import BiGRUCloze, TransformerCloze
from jaxlang.pretrained import model_path
from jaxlang.weights import ModelFile

_WEIGHTS = nnx.Param, nnx.BatchStat


def construct(config: Config, tokens: int, classes: int, key: jax.Array) -> Any:
    """The model of `config` for a vocabulary of `tokens`, with random weights from `key`."""
    rngs = nnx.Rngs(key)
    match config.model:
        case RecurrentClozeConfig():
            return BiGRUCloze(tokens, config.model, rngs=rngs)
        case TransformerClozeConfig():
            return TransformerCloze(tokens, config.model, length=config.data.window, rngs=rngs)
        case CNNConfig():
            return CharCNN(tokens, classes, config.model, rngs=rngs)
        case RecurrentConfig():
            return GRUClassifier(tokens, classes, config.model, rngs=rngs)
        case TransformerConfig():
            length = config.data.length + 2
            return TransformerClassifier(tokens, classes, config.model, length=length, rngs=rngs)
    raise JaxlangError(f"no model is built from a {type(config.model).__name__}")


def _name(path: tuple[Any, ...]) -> str:
    return ".".join(map(str, path))


def named_weights(model: nnx.Module, kind: Any = _WEIGHTS) -> dict[str, Any]:
    """The model's arrays of one kind, by dotted path."""
    leaves = nnx.to_flat_state(nnx.state(model, kind))
    return {_name(path): leaf.get_value() for path, leaf in leaves}


def with_weights(model: Any, weights: dict[str, Any]) -> Any:
    """A copy of `model` that holds `weights`: the inverse of `named_weights`."""
    graph, state, *rest = nnx.split(model, _WEIGHTS, ...)
    filled = nnx.map_state(lambda path, leaf: leaf.replace(weights[_name(path)]), state)
    return nnx.merge(graph, filled, *rest, copy=True)


def restore_model(file: ModelFile) -> Any:
    """The Flax module that `file` describes, with its weights."""
    sizes = len(file.vocabulary), len(file.labels)
    abstract_model = jax.eval_shape(lambda: construct(file.config, *sizes, jax.random.key(0)))
    weights = {}
    for name, expected in named_weights(abstract_model).items():
        if name not in file.weights or file.weights[name].shape != expected.shape:
            raise JaxlangError(f"the array {name} does not fit the model's config")
        weights[name] = jax.device_put(file.weight(name))
    return with_weights(abstract_model, weights)


def load_model(source: str | os.PathLike[str]) -> tuple[Any, ModelFile]:
    """Load a trained model.

    Args:
        source: A run's folder, a model file, or a shipped model's name.

    Returns:
        The Flax module, and the file's contents with its `config`, `vocabulary` and `labels`.
    """
    file = ModelFile.load(model_path(source))
    return restore_model(file), file
