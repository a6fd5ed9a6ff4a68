"""Scores for a classifier's predictions."""

import heapq
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

MATRIX_LABELS = 256
_PAIRS = 10
_EXAMPLES = 5
_LONG = 15  # Longer words count as this long.


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1)


def error_counts(report: dict[str, Any]) -> Counter[tuple[int, int]]:
    """How often each label was taken for each other one, by their indices in a report."""
    if "errors" in report:
        return Counter({(actual, taken): count for actual, taken, count in report["errors"]})
    rows = enumerate(report["confusion"])
    return +Counter({(i, j): n for i, row in rows for j, n in enumerate(row) if i != j})


def worst_pairs(errors: Counter[tuple[int, int]]) -> list[tuple[int, int]]:
    return heapq.nsmallest(_PAIRS, errors, key=lambda pair: (-errors[pair], pair))


def classification_report(
    words: Sequence[str], truth: np.ndarray, predicted: np.ndarray, labels: Sequence[str]
) -> dict[str, Any]:
    """Scores a classifier, in time and memory that are linear in the rows and in the labels.

    Args:
        words: The texts, for examples and for accuracy by length.
        truth: The index of each one's label.
        predicted: The index of each one's prediction.
        labels: The names that both index.

    Returns:
        Accuracy, scores by label, the most confused pairs, and the `confusion` matrix with a row
        for each true label. Above `MATRIX_LABELS` labels the matrix is empty, and `errors` lists
        its cells off the diagonal as [row, column, count].
    """
    size, wrong = len(labels), truth != predicted
    hits, support, claimed = (
        np.bincount(indices, minlength=size) for indices in (truth[~wrong], truth, predicted)
    )
    errors = Counter(zip(truth[wrong].tolist(), predicted[wrong].tolist(), strict=True))
    matrix: dict[str, Any]
    if size <= MATRIX_LABELS:
        cells = np.bincount(truth * size + predicted, minlength=size * size)
        matrix = {"confusion": cells.reshape(size, size).tolist()}
    else:
        matrix = {"confusion": [], "errors": [[*pair, n] for pair, n in sorted(errors.items())]}
    scores = {
        "precision": _ratio(hits, claimed),
        "recall": _ratio(hits, support),
        "f1": _ratio(2 * hits, support + claimed),
        "support": support,
    }

    def confused(actual: int, taken: int) -> dict[str, Any]:
        rows = np.flatnonzero((truth == actual) & (predicted == taken))
        examples = [words[row] for row in rows[:: -(-len(rows) // _EXAMPLES)].tolist()]
        pair = {"label": labels[actual], "predicted": labels[taken]}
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
        "confused": [confused(*pair) for pair in worst_pairs(errors)],
        **matrix,
    }
