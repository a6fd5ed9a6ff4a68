"""A cloze model's log-probabilities at positions in passages.

XLA rounds differently at different batch sizes. So each job runs at one size, whatever the input,
and a text gets the same answer alone and in a batch.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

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
def _stages(left_only: bool) -> tuple[Callable[..., Array], ...]:
    def whole(model: Any, windows: Array, blanks: Array) -> Array:
        return model(windows, blanks, left_only)

    def features(model: Any, windows: Array) -> Array:
        return model.features(windows, None, left_only)

    def softmax(model: Any, features: Array) -> Array:
        return model.softmax(features, left_only)

    return whole, features, softmax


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
        _, read, softmax = self._compiled[left_only]
        margin = self.window // 6
        stride, lead = self.window - 2 * margin, 2 * margin if left_only else margin
        for low in range(0, len(positions), _CHUNK):
            some = positions[chunk := slice(low, low + _CHUNK)]
            if not self._every_position:
                yield chunk, self.at(tokens, bounds, some, left_only, size=_ROWS)
                continue
            offsets = some - passage_around(bounds, some)[0]
            starts, ends = window_starts(
                bounds, some, (offsets - lead) % stride + lead, self.window
            )
            distinct, index, which = np.unique(starts, return_index=True, return_inverse=True)
            windows = cut_windows(tokens, distinct, ends[index], self.window)
            features = in_batches(read, windows, size=_WINDOWS)[which, some - starts]
            yield chunk, in_batches(softmax, features, size=_ROWS)
