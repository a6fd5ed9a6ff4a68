import numpy as np
import pytest

from jaxlang.reports.metrics import classification_report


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
