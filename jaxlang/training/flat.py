"""A small model's weights as one vector, so that an update is a few launches and not dozens."""

from collections.abc import Callable
from typing import Any

import jax
import optax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array

from jaxlang.ops.dispatch import implementation

# A larger model is less bound by launches, and the flat copies would raise its peak memory.
_MOST_WEIGHTS = 1 << 22

Convert = Callable[[Any], Any]


def flattening(parameters: dict[str, Array]) -> tuple[Convert, Convert]:
    """One function turns each part of a tree that is shaped like `parameters` into a vector.

    The other turns those back. Where it would gain nothing, both leave the tree as it is.
    """
    if implementation() != "xla" or optax.tree.size(parameters) > _MOST_WEIGHTS:
        return (lambda tree: tree,) * 2
    unravel = ravel_pytree(parameters)[1]

    def replacing(keys: Any, replace: Convert) -> Convert:
        def matches(node: Any) -> bool:
            return isinstance(node, dict) and node.keys() == keys

        return lambda tree: jax.tree.map(
            lambda node: replace(node) if matches(node) else node, tree, is_leaf=matches
        )

    return (
        replacing(parameters.keys(), lambda named: {"": ravel_pytree(named)[0]}),
        replacing({""}, lambda flat: unravel(flat[""])),
    )
