"""Scores for a classifier's predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_PAIRS = 10
_EXAMPLES = 5


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)


def classification_report(
    words: Sequence[str], truth: np.ndarray, predicted: np.ndarray, labels: Sequence[str]
) -> dict[str, Any]:
    """Accuracy, scores by label, the confusion matrix (a row a true label) and its worst cells."""
    size = len(labels)
    confusion = np.bincount(truth * size + predicted, minlength=size * size).reshape(size, size)
    hits, support, claimed = confusion.diagonal(), confusion.sum(1), confusion.sum(0)
    scores = {
        "precision": _ratio(hits, claimed),
        "recall": _ratio(hits, support),
        "f1": _ratio(2 * hits, support + claimed),
        "support": support,
    }
    errors = confusion - np.diag(hits)
    worst = np.argsort(-errors, axis=None, kind="stable")[: min(_PAIRS, np.count_nonzero(errors))]

    def confused(actual: int, guess: int) -> dict[str, Any]:
        rows = np.flatnonzero((truth == actual) & (predicted == guess))
        examples = [words[row] for row in rows[:: -(-len(rows) // _EXAMPLES)]]
        pair = {"label": labels[actual], "predicted": labels[guess]}
        return pair | {"count": len(rows), "examples": examples}

    return {
        "accuracy": float(hits.sum() / len(truth)),
        "macro_f1": float(scores["f1"][support > 0].mean()),
        "examples": len(truth),
        "labels": {
            label: {name: values[i].item() for name, values in scores.items()}
            for i, label in enumerate(labels)
        },
        "confused": [confused(*divmod(int(cell), size)) for cell in worst],
        "confusion": confusion.tolist(),
    }
