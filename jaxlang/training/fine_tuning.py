"""Starting a run from the weights of another model, its parent, which `train.init_from` names."""

import dataclasses
from typing import Any

import numpy as np

from jaxlang.config import Config
from jaxlang.config.experiment import with_architecture
from jaxlang.errors import JaxlangError
from jaxlang.pretrained import model_path
from jaxlang.training.task import Task
from jaxlang.weights import ModelFile


def load_parent(config: Config) -> ModelFile:
    """The model that `config.train.init_from` names, if it has the config's architecture."""
    source = config.train.init_from
    parent = ModelFile.load(model_path(source))
    theirs, ours = parent.config.model, config.model
    if theirs.kind != ours.kind:
        raise JaxlangError(f"{source} is a {theirs.kind} model, not a {ours.kind} as in the config")
    for name, value in dataclasses.asdict(with_architecture(config, parent.config).model).items():
        if getattr(ours, name) != value:
            raise JaxlangError(
                f"{source} has model.{name}={value!r}, not {getattr(ours, name)!r}; "
                "fine-tuning keeps the architecture"
            )
    return parent


def inherit(fresh: dict[str, Any], task: Task, parent: ModelFile) -> dict[str, Any]:
    """A new model's weights, with the parent's wherever it has a counterpart.

    Args:
        fresh: Randomly initialised arrays, by name. They supply what the parent lacks.
        task: Has the new labels, and a vocabulary that starts with the parent's.
        parent: A model of the same architecture.

    Returns:
        Arrays with the names and shapes of `fresh`.
    """
    weights = {}
    for name, array in fresh.items():
        new, old = np.array(array), parent.weight(name) if name in parent.weights else array
        if name.startswith("head."):
            columns = {label: column for column, label in enumerate(parent.labels)}
            shared = [column for column, label in enumerate(task.labels) if label in columns]
            new[..., shared] = old[..., [columns[task.labels[column]] for column in shared]]
        elif name.endswith("output.bias"):
            # A bias for each character, then one for each cluster of the adaptive softmax.
            known, characters = len(parent.vocabulary.characters), len(task.vocabulary.characters)
            new[:known], new[known:characters] = old[:known], old[:known].min()
            new[characters:][: len(old) - known] = old[known:]
        else:  # Only the first axis can differ: that of characters, positions or clusters.
            rows = min(len(old), len(new))
            new[:rows] = old[:rows]
        weights[name] = new
    return weights
