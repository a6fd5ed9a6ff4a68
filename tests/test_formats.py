"""Files that each format version wrote, which every later release must open."""

import shutil
from pathlib import Path

import pytest

import jaxlang
from jaxlang.weights import FORMAT_VERSION, ModelFile
from tests.helpers import records

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.mark.parametrize("merged", [True, False])
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_model_predicts_and_its_checkpoint_resumes(
    version, merged, tmp_path, monkeypatch, without_curves
):
    monkeypatch.chdir(shutil.copytree(FIXTURES / f"format_{version}", tmp_path / "[a] copy"))
    if not merged:  # As Orbax left a checkpoint that it saved under a name with brackets.
        Path("run/checkpoints/20/state/manifest.ocdbt").unlink()
        shutil.rmtree("run/checkpoints/20/state/d")
    assert jaxlang.LanguageDetector.load("run").rank("abx")[0] == (
        "high",
        pytest.approx(0.668, 1e-2),
    )
    config, before = ModelFile.load("run").config, records(Path("run"))
    config.train.steps = 30
    assert jaxlang.train(config, "run")["accuracy"] == 1
    *kept, added = records(Path("run"))
    assert kept == before
    assert added["step"] == 30
    assert added["loss"] < before[-1]["loss"]
