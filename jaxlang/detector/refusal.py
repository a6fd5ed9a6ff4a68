"""Telling text in an unlisted language, or in none, from text in the language that it is nearest.

Such text has short words that the nearest language lacks, and spelling that is not like it. A word
falls in a cell by its length, its level and its penalty in that language. A table gives each cell
four features, and an MLP reads their means beside the language's traits.
"""

from types import ModuleType
from typing import Any

import numpy as np

from jaxlang.detector.lexicon import FIRST_LEVEL, LEVELS
from jaxlang.weights import under

PREFIX = "refusal."  # Of the arrays in a model file.
GRID = 13, LEVELS, 16  # Lengths, levels and penalties.
FEATURES, FEATURE_SCALE = 4, 127
_NOISE_EDGES = np.array([-9, -6, -3.5, -1.5, 0.5, 3], np.float32)
assert len(_NOISE_EDGES) + 2 == FIRST_LEVEL


def noise_levels(log_odds: np.ndarray) -> np.ndarray:
    """The levels of unknown words, from their odds of being noise. Level 0 is not yet scored."""
    return _NOISE_EDGES.searchsorted(log_odds) + 1


def cells_of(lengths: np.ndarray, levels: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Each word's position in the flattened `GRID`."""
    return (np.minimum(lengths, GRID[0] - 1) * GRID[1] + levels) * GRID[2] + (penalties >> 3)


def refusal_logits(
    weights: dict[str, Any], means: Any, counts: Any, traits: Any, xp: ModuleType = np
) -> Any:
    """Above 0 where a text is to be refused. `xp` is `jax.numpy` in training."""
    inputs = xp.concatenate([4 * means - 2, xp.log(counts)[:, None] - 1.5, traits], axis=1)
    hidden = xp.maximum(inputs @ weights["hidden"] + weights["hidden_bias"][None], 0)
    return hidden @ weights["output"] + weights["output_bias"]


class Refusal:
    """Scores how unlike its nearest language a text is.

    Args:
        arrays: A model file's.
    """

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._weights = under(PREFIX, arrays)
        # As the lanes of one integer, a word's features are added in one step.
        self._features = self._weights["features"].astype(np.uint16).view(np.uint64).ravel()

    def logits(
        self, cells: np.ndarray, counts: np.ndarray, scripts: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        """For texts of `counts` words, none empty, that are nearest the languages in `columns`."""
        sums = np.add.reduceat(self._features.take(cells), counts.cumsum() - counts)
        sizes = counts.astype(np.float32)
        means = sums.view(np.uint16).reshape(-1, FEATURES) / (FEATURE_SCALE * sizes[:, None])
        return refusal_logits(
            self._weights, means, sizes, self._weights["traits"][scripts, columns]
        )
