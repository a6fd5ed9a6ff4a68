import math
import pickle
import re
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from jaxlang import LanguageDetector

DETECTOR = LanguageDetector.load()
TEXTS = ["schön", None, "thank you"]


@pytest.mark.parametrize(
    "column",
    [
        TEXTS,
        ("schön", math.nan, "thank you"),
        ["schön", pd.NA, "thank you"],
        pd.Series(TEXTS, index=[7, 3, 5]),
        pd.Series(TEXTS, dtype="string"),
        pd.Series(TEXTS, dtype="category"),
        pa.array(TEXTS),
        pa.chunked_array([TEXTS[:1], TEXTS[1:]]),
        np.array(TEXTS, object),
        np.array(["schön", "", "thank you"]),
        np.array(TEXTS, np.dtypes.StringDType(na_object=None)),
    ],
    ids=lambda column: type(column).__name__,
)
def test_a_column_with_a_missing_value(column):
    assert DETECTOR.detect(column) == ["de", None, "en"]
    assert DETECTOR.rank(column)[1] == DETECTOR.spans(column)[1] == []


def test_a_missing_value_alone():
    assert [DETECTOR.detect(value) for value in (None, math.nan, pd.NA)] == [None] * 3


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table, dict])
def test_a_whole_table_is_refused(table):
    with pytest.raises(TypeError, match="pass one column"):
        DETECTOR.detect(table({"text": TEXTS}))


def test_the_shipped_detector_pickles_as_its_name():
    pickled = pickle.dumps(DETECTOR)
    assert len(pickled) < 200
    assert pickle.loads(pickled).rank(TEXTS) == DETECTOR.rank(TEXTS)


def test_the_documented_recipe_for_workers():
    page = (Path(__file__).parents[2] / "docs/detector.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(import multiprocessing.*?)```", page, re.S)
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=120)
    assert printed.strip() == code.rpartition("# ")[2].strip()


def test_forked_workers_answer_after_the_parent_has():
    code = """
import multiprocessing, sys, jaxlang
detector, chunks = jaxlang.LanguageDetector.load(), [["quatschlautigkeiten", "the"] * 600] * 4
expected = list(map(detector.detect, chunks))
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map(detector.detect, chunks) == expected
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, timeout=120)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("我们在学习" * 400_000, "zh"),
        ("merci beaucoup" + "\u0301\u0316" * 500_000, "fr"),
        ("1 " * 500_000 + "schön", "de"),
        ("<a {{ [url= &x a.b-" * 20_000 + " the house is here" * 100_000, "en"),
        ("我们1" * 200_000, "zh"),
    ],
    ids=["Han", "marks", "digits", "unclosed markup", "digits among letters"],
)
def test_a_long_text_takes_little_memory(text, language):
    DETECTOR.detect("quatschlautigkeiten")
    tracemalloc.start()
    answer, peak = DETECTOR.detect(text), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (answer, peak < 40e6) == (language, True)


def test_the_spans_of_a_long_text_run_across_its_pieces():
    german, english = "Das ist ein Haus. " * 4_000, "This is the house. " * 10
    assert DETECTOR.spans(german + english) == [
        (0, len(german) - 2, "de"),
        (len(german), len(german + english) - 2, "en"),
    ]
