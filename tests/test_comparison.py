import json

import jax
import numpy as np
import pytest

import jaxlang
from jaxlang.cli import _parse, main
from jaxlang.cli.compare import _study
from jaxlang.config import Study, load_study, varied
from jaxlang.config.experiment import shipped_configs
from jaxlang.reports.comparison import _spread, within_noise
from jaxlang.tasks.language import LanguageTask
from jaxlang.training.step import Stepper
from jaxlang.weights import ModelFile

pytestmark = pytest.mark.usefixtures("without_curves")


def weights(workdir, summary):
    return [ModelFile.load(workdir / run).weights for run in summary["variants"][0]["runs"]]


def test_a_study_resumes_shares_its_compilation_and_outlives_a_failure(
    word_config, words_file, tmp_path, monkeypatch
):
    broken = varied(word_config, data={"loss_weights": {"absent": 2}})
    study = Study("<i>Sizes", {"a|<b>": word_config, "broken": broken})
    traces, loss = [], LanguageTask.loss
    monkeypatch.setattr(LanguageTask, "loss", lambda *a: traces.append(1) or loss(*a))
    jaxlang.compare(study, tmp_path, seeds=2)
    assert len(traces) == 1
    next(tmp_path.glob("*/seed-0/result.json")).write_text("{")

    calls, run = [], Stepper.run
    monkeypatch.setattr(Stepper, "run", lambda *a: calls.append(1) or run(*a))
    summary = jaxlang.compare(study, tmp_path, seeds=3)
    assert len(calls) == 80 // 5
    good, failed = summary["variants"]
    scores = [jaxlang.evaluate(tmp_path / run)["accuracy"] for run in good["runs"]]
    assert good["accuracy"] == {
        "mean": np.mean(scores),
        "deviation": np.std(scores, ddof=1),
        "values": scores,
    }
    assert len(failed["failed"]) == 3
    assert json.loads((tmp_path / "report.json").read_bytes()) == summary
    page, markdown = ((tmp_path / f"report.{kind}").read_text("utf-8") for kind in ("html", "md"))
    assert "&#39;absent&#39;" in page
    assert "<b>" not in page and "<i>" not in page
    assert r"| a\|\<b> |" in markdown and "| broken | failed |" in markdown

    word_config.seed = 2
    jaxlang.train(word_config, tmp_path / "alone")
    np.testing.assert_equal(
        weights(tmp_path, summary)[2], ModelFile.load(tmp_path / "alone").weights
    )
    on_file = jaxlang.compare(study, tmp_path, seeds=1, data=words_file)["variants"][0]
    assert np.sum(on_file["confusion"]) == 600


def test_nothing_compiles_while_the_clock_runs(word_config, tmp_path, monkeypatch):
    word_config.train.steps, compiled, timed = 23, [], []  # The last call is shorter.
    run = Stepper.run

    def watched(*arguments):
        before = len(compiled)
        result = run(*arguments)
        timed.extend(compiled[before:])
        return result

    def listen(event, seconds, **_):
        if event.endswith(("backend_compile_duration", "jaxpr_to_mlir_module_duration")):
            compiled.append(event)

    monkeypatch.setattr(Stepper, "run", watched)
    jax.monitoring.register_event_duration_secs_listener(listen)
    try:
        jaxlang.compare(Study("", {"cnn": word_config}), tmp_path, seeds=1)
    finally:
        jax.monitoring.unregister_event_duration_listener(listen)
    assert compiled and not timed


def test_noise():
    low, near, far = map(_spread, ([0.60, 0.61, 0.62], [0.61, 0.62, 0.63], [0.70, 0.71, 0.72]))
    assert (within_noise(low, near), within_noise(low, far)) == (True, False)
    assert within_noise(low, _spread([0.9])) is None


def test_variations_from_the_command_line():
    flags = ["--vary=model.widths=(2,3),(4,)", "--vary=train.batch_size=8,16", "--config.seed=5"]
    variants = _study(_parse(["compare", "cnn", *flags])).variants
    assert list(variants)[1] == "widths=(2,3), batch_size=16"
    settings = [(c.model.widths, c.train.batch_size, c.seed) for c in variants.values()]
    assert settings == [(w, b, 5) for w in [(2, 3), (4,)] for b in (8, 16)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "name some configs"),
        (["cnn", "bigru"], "all for words or all for Chinese"),
        (["cnn", "--vary=model.filters=0,1"], "filters is 0"),
        (["--study=nothing"], "shipped: architectures"),
        (["cnn", "--config.data.path=missing.tsv", "--seeds=1"], "every run failed; cnn, seed 0"),
    ],
)
def test_refusals(arguments, cause, tmp_path, capsys):
    assert main(["compare", *arguments, f"--workdir={tmp_path}"]) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("name", shipped_configs("studies"))
def test_a_shipped_studys_variants_are_valid_and_distinct(name):
    configs = list(load_study(name).variants.values())
    for config in configs:
        config.check()
        assert configs.count(config) == 1


def test_a_report_from_elsewhere_is_not_overwritten(word_config, tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(jaxlang.JaxlangError, match="not from a comparison"):
        jaxlang.compare(Study("", {"cnn": word_config}), tmp_path)
