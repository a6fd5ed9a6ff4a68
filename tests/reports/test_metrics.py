import json

import numpy as np
import pytest

from jaxlang.reports.metrics import classification_report, error_counts
from jaxlang.reports.tables import MOST_LABELS, evaluation_tables


def test_scores_and_confused_pairs():
    truth, predicted = np.array([0, 0, 0, 1, 1]), np.array([0, 1, 1, 1, 2])
    report = classification_report("vwxyz", truth, predicted, "abc")
    assert report["accuracy"] == 0.4
    assert report["labels"]["b"] == pytest.approx(
        {"precision": 1 / 3, "recall": 0.5, "f1": 0.4, "support": 2}
    )
    assert report["labels"]["c"]["f1"] == 0
    assert report["macro_f1"] == pytest.approx(0.45)
    assert report["confusion"] == [[1, 2, 0], [0, 1, 1], [0, 0, 0]]
    assert report["confused"] == [
        {"label": "a", "predicted": "b", "count": 2, "examples": ["w", "x"]},
        {"label": "b", "predicted": "c", "count": 1, "examples": ["z"]},
    ]
    assert error_counts(report) == {(0, 1): 2, (1, 2): 1}


def test_many_labels_give_a_small_report_that_shows_the_worst():
    labels, truth = [f"l{i}" for i in range(5_000)], np.arange(5_000)
    report = classification_report(labels, truth, np.where(truth == 4_321, 7, truth), labels)
    assert len(json.dumps(report)) < 100 * len(labels)
    assert error_counts(report) == {(4_321, 7): 1}
    rows = evaluation_tables(report)[1].rows
    assert (len(rows), rows[0][0], rows[1][0]) == (MOST_LABELS, "l4321", "l7")
