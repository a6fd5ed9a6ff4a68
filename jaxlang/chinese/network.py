"""A cloze model's log-probabilities at positions in passages.

XLA rounds differently at different batch sizes. So each job runs at one size, whatever the input,
and a text gets the same answer alone and in a batch.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from jaxlang.data.corpus.windows import cut_windows, passage_around, window_starts
from jaxlang.models.inference import compile_predictor, in_batches
from jaxlang.models.saved import restore_model
from jaxlang.weights import ModelFile

# Four windows share one reading of the weights; more would only slow a lone request.
_WINDOWS, _ROWS = 4, 64
_CHUNK = 512


@cache
def _stages(left_only: bool) -> tuple[Callable[..., Any], ...]:
    def whole(model: Any, windows: Array, blanks: Array) -> Array:
        return model(windows, blanks, left_only)

    def features(model: Any, windows: Array) -> Array:
        return model.features(windows, None, left_only)

    def softmax(model: Any, features: Array) -> Array:
        return model.softmax(features, left_only)

    def picked(model: Any, features: Array, columns: Array) -> tuple[Array, Array]:
        log_probs = softmax(model, features)
        return jnp.take_along_axis(log_probs, columns, 1, mode="clip"), log_probs.max(1)

    return whole, features, softmax, picked


class Network:
    """Its methods take a stream of marked passages, as `encode_passages` gives it."""

    def __init__(self, file: ModelFile) -> None:
        model, self.window = restore_model(file), file.config.data.window
        self._every_position = model.every_position
        self._compiled = {
            left_only: [compile_predictor(stage, model) for stage in _stages(left_only)]
            for left_only in (False, True)
        }

    def at(
        self,
        tokens: np.ndarray,
        bounds: np.ndarray,
        positions: np.ndarray,
        left_only: bool = False,
        size: int = _WINDOWS,
    ) -> np.ndarray:
        """Log-probabilities at a few positions, each from a window of its own."""
        lead = self.window - 1 if left_only else self.window // 2
        starts, ends = window_starts(bounds, positions, lead, self.window)
        windows = cut_windows(tokens, starts, ends, self.window)
        whole, blanks = self._compiled[left_only][0], (positions - starts).astype(np.int32)
        return in_batches(whole, windows, blanks, size=size)

    def along(
        self, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, left_only: bool = False
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Log-probabilities at many positions, a slice at a time. Neighbours share a window."""
        softmax = self._compiled[left_only][2]
        for low in range(0, len(positions), _CHUNK):
            chunk = slice(low, low + _CHUNK)
            if self._every_position:
                features = self._features(tokens, bounds, positions[chunk], left_only)
                yield chunk, in_batches(softmax, features, size=_ROWS)
            else:
                yield chunk, self.at(tokens, bounds, positions[chunk], left_only, size=_ROWS)

    def among(
        self, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, columns: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """At each position, the log-probabilities of its row of `columns`, and the highest of all.

        This is faster than `along`, which writes out whole distributions.
        """
        if not self._every_position:
            log_probs = self.at(tokens, bounds, positions, size=_ROWS)
            return np.take_along_axis(log_probs, columns, 1), log_probs.max(1)
        features, picked = (
            self._features(tokens, bounds, positions, False),
            self._compiled[False][3],
        )
        return in_batches(picked, features, columns.astype(np.int32), size=_ROWS)

    def _features(
        self, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, left_only: bool
    ) -> np.ndarray:
        read, margin = self._compiled[left_only][1], self.window // 6
        stride, lead = self.window - 2 * margin, 2 * margin if left_only else margin
        offsets = positions - passage_around(bounds, positions)[0]
        starts, ends = window_starts(
            bounds, positions, (offsets - lead) % stride + lead, self.window
        )
        distinct, index, which = np.unique(starts, return_index=True, return_inverse=True)
        windows = cut_windows(tokens, distinct, ends[index], self.window)
        return in_batches(read, windows, size=_WINDOWS)[which, positions - starts]
