"""Scores for a classifier's predictions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_PAIRS = 10
_EXAMPLES = 5
_LONG = 15  # Longer words count as this long.


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)


def worst_pairs(confusion: np.ndarray) -> list[tuple[int, int]]:
    errors = confusion - np.diag(confusion.diagonal())
    worst = np.argsort(-errors, axis=None, kind="stable")[: min(_PAIRS, np.count_nonzero(errors))]
    return [divmod(int(cell), len(errors)) for cell in worst]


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

    def confused(actual: int, guess: int) -> dict[str, Any]:
        rows = np.flatnonzero((truth == actual) & (predicted == guess))
        examples = [words[row] for row in rows[:: -(-len(rows) // _EXAMPLES)].tolist()]
        pair = {"label": labels[actual], "predicted": labels[guess]}
        return pair | {"count": len(rows), "examples": examples}

    lengths = np.clip(list(map(len, words)), 1, _LONG)
    right, words_of = np.bincount(lengths, truth == predicted), np.bincount(lengths)
    return {
        "accuracy": float(hits.sum() / len(truth)),
        "macro_f1": float(scores["f1"][support > 0].mean()),
        "examples": len(truth),
        "labels": {
            label: {name: values[i].item() for name, values in scores.items()}
            for i, label in enumerate(labels)
        },
        "by_length": [
            {"length": n, "accuracy": float(right[n] / count), "examples": count}
            for n, count in enumerate(words_of.tolist())
            if count
        ],
        "confused": [confused(*pair) for pair in worst_pairs(confusion)],
        "confusion": confusion.tolist(),
    }
