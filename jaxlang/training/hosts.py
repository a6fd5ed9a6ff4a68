"""Keeping the processes of a run in step. The first, the leader, owns the run's folder."""

import json
from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxlang.errors import JaxlangError


def is_leader() -> bool:
    """Whether this is process 0."""
    return jax.process_index() == 0


def from_leader[T](arrays: T) -> T:
    """The leader's `arrays`, in every process. Each must pass a tree of the same shapes."""
    return arrays if jax.process_count() == 1 else multihost_utils.broadcast_one_to_all(arrays)


def anywhere(flag: bool) -> bool:
    """Whether `flag` is true in any process. Every process must ask."""
    if jax.process_count() == 1:
        return flag
    return bool(multihost_utils.process_allgather(np.int32(flag)).any())


def on_leader[T](action: Callable[[], T]) -> T:
    """Only the leader calls `action`, and every process gets its JSON result or its error."""
    if jax.process_count() == 1:
        return action()
    outcome: dict[str, Any] = {}
    if is_leader():
        try:
            outcome = {"result": action()}
        except (JaxlangError, OSError) as error:
            outcome = {"error": str(error)}
    message = np.frombuffer(json.dumps(outcome).encode(), np.uint8).astype(np.int32)
    size = int(from_leader(np.int32(len(message))))
    outcome = json.loads(from_leader(np.resize(message, size)).astype(np.uint8).tobytes())
    if "error" in outcome:
        raise JaxlangError(outcome["error"])
    return outcome["result"]
