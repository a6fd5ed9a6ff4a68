"""A model of the user's own texts, through every way of asking it."""

import csv
import json
import random
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import jaxlang
from jaxlang.config import CNNConfig, Config, TrainConfig, WordData
from jaxlang.export import export_model
from jaxlang.models import load_model
from jaxlang.serve import create_app
from jaxlang.tasks.language import UNKNOWN, LanguageTask
from jaxlang.weights import ModelFile

RECIPE = re.search(
    r"```python\n(.*?)\ndetect\(\[",
    (Path(__file__).parents[1] / "docs/export.md").read_text(encoding="utf-8"),
    re.S,
)[1]
# The label shows only in digits, in punctuation or in a space, and after the 20th character.
ENDINGS = {"nine": "k9k", "one": "k1k", "dash": "k-k", "space": "k k", "none": "kk"}


def train(folder, rows, **data):
    with (folder / "parts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("part", "bin"), *rows])
    config = Config(
        WordData(path=str(folder / "parts.csv"), text_column="part", label_column="bin", **data),
        CNNConfig(embedding=8, filters=8, widths=(3,)),
        TrainConfig(steps=150, batch_size=32, learning_rate=0.02, warmup_steps=5, eval_every=150),
    )
    return config, jaxlang.train(config, folder / "run")


def parts(endings):
    rng = random.Random(0)
    return [
        ("".join(rng.choices("abcdéж", k=rng.randint(22, 28))) + ending, label)
        for _ in range(60)
        for label, ending in endings.items()
    ]


@pytest.mark.parametrize(
    ("endings", "data"),
    [
        (ENDINGS, {}),
        ({"nine": "9", "one": "1"}, {"strip_accents": True}),
        ({"x": "x y", "y": "y x"}, {"keep": "letters"}),
    ],
    ids=["whole texts", "single words", "letters"],
)
def test_eval_predictor_server_and_export_agree(
    endings, data, tmp_path, monkeypatch, mixed_types, without_curves
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jaxlang.export.description.CODE_POINTS", 0x2100)
    monkeypatch.setattr("jaxlang.export._CHECKED_SHAPES", [(1, 3)])
    rows = parts(endings)
    assert train(tmp_path, rows, **data)[1]["accuracy"] >= 0.97
    model, file = load_model("run")
    detector, client = jaxlang.LanguageDetector.load("run"), create_app("run").test_client()
    export_model("run", "detector.onnx")
    exec(RECIPE, recipe := {})

    def answers(texts):
        expected = detector.detect(texts)
        served = client.post("/detect", json={"texts": texts}).json["results"]
        assert [result["language"] for result in served] == expected
        assert recipe["detect"](texts) == expected
        assert LanguageTask.predict_labels(model, file, texts) == [a or UNKNOWN for a in expected]
        return expected

    texts, labels = map(list, zip(*rows, strict=True))
    right = sum(map(str.__eq__, answers(texts), labels))
    assert jaxlang.evaluate("run", "parts.csv")["accuracy"] == right / len(rows)
    assert answers(["", " ", "ʘʘ", "\u0301"]) == [None] * 4

    @given(st.lists(st.text("aAEeéкЖжkxy19-. \t\xa0\u0301\u200bß", max_size=60), min_size=1))
    def any_texts(texts):
        assert len(answers(texts)) == len(texts)

    any_texts()


def test_a_run_from_before_the_rules_were_saved_keeps_them(tmp_path, without_curves):
    config, _ = train(tmp_path, parts(ENDINGS), keep="letters", max_length=20)
    settings = json.loads((tmp_path / "run/jaxlang.json").read_text())
    del settings["config"]["data"]["keep"]
    (tmp_path / "run/jaxlang.json").write_text(json.dumps(settings))
    config.data.keep, config.data.max_length, config.train.steps = "auto", 0, 151
    jaxlang.train(config, tmp_path / "run")
    saved = json.loads((tmp_path / "run/jaxlang.json").read_text())
    assert saved["data_fingerprint"] == settings["data_fingerprint"]
    data = ModelFile.load(tmp_path / "run").config.data
    assert (data.keep, data.max_length) == ("letters", 20)
    config.data.keep = "all"
    with pytest.raises(jaxlang.JaxlangError, match="keep='letters', not 'all'"):
        jaxlang.train(config, tmp_path / "run")
