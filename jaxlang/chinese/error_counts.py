"""What real corrections say about an edit, beyond the confusion sets."""

from typing import NamedTuple

import numpy as np

from jaxlang.chinese.edits import Edits, as_typed
from jaxlang.chinese.hashed_runs import HashedRuns, hash_rows
from jaxlang.data.vocabulary import PAD

_PREFIX = "errors."


def context_hashes(tokens: np.ndarray, bounds: np.ndarray, edits: Edits) -> np.ndarray:
    """For each edit, a hash of it alone, with the token before it, after it, and with both."""
    typed = as_typed(tokens, bounds, edits, 1)
    edit, sides = np.column_stack([typed.span(), edits.tokens]), typed.neighbours(1)
    shown = [(False, False), (True, False), (False, True), (True, True)]
    rows = (np.column_stack([edit, np.where(which, sides, PAD)]) for which in shown)
    return np.column_stack(list(map(hash_rows, rows)))


class ErrorCounts(NamedTuple):
    missing: np.ndarray  # For each token, the log of its rate of being left out, over the mean.
    extra: np.ndarray
    contexts: HashedRuns  # How often each of `context_hashes` was a correction.

    def to_arrays(self) -> dict[str, np.ndarray]:
        rates = np.stack([self.missing, self.extra]).astype(np.float16)
        return self.contexts.to_arrays(_PREFIX) | {f"{_PREFIX}rates": rates}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "ErrorCounts":
        missing, extra = arrays[f"{_PREFIX}rates"].astype(np.float32)
        return cls(missing, extra, HashedRuns.from_arrays(arrays, _PREFIX))
