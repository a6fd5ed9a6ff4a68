"""What a run does after some of its files are deleted or damaged."""

import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

import jaxlang
from jaxlang import JaxlangError
from jaxlang.tasks.language import LanguageTask
from jaxlang.training.checkpoints import Checkpoints
from jaxlang.training.step import Stepper
from jaxlang.weights import ModelFile
from tests.helpers import assert_same_run, records

pytestmark = pytest.mark.usefixtures("without_curves")
_FINISHED = {}


@pytest.fixture
def finished(word_config, tmp_path_factory, monkeypatch):
    """A run of 80 steps that was best at step 20, trained once for the whole file."""
    if not _FINISHED:
        folder, scores = tmp_path_factory.mktemp("finished"), iter([1, 0, 0, 0])
        with monkeypatch.context() as patch:
            patch.setattr(LanguageTask, "score", lambda *_: next(scores))
            _FINISHED.update(folder=folder, result=jaxlang.train(word_config, folder))
    monkeypatch.setattr(LanguageTask, "score", lambda *_: 0)
    return _FINISHED["folder"]


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "[2026] thesis" / "50% *?#")


@pytest.fixture
def no_training(finished, monkeypatch):
    monkeypatch.delattr(Stepper, "run")


def files(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.name != ".lock"}


def test_the_last_two_checkpoints_and_the_best_are_kept(finished):
    assert sorted(path.name for path in (finished / "checkpoints").iterdir()) == ["20", "60", "80"]


def test_a_deleted_model_comes_back_with_the_best_weights(word_config, run, finished, no_training):
    (run / "model.safetensors").unlink()
    with pytest.raises(JaxlangError, match="train command restores it"):
        jaxlang.evaluate(run)
    assert jaxlang.train(word_config, run) == _FINISHED["result"]
    assert_same_run(run, finished)


def test_without_the_best_checkpoint_the_latest_gives_the_model(word_config, run, caplog):
    (run / "model.safetensors").unlink()
    shutil.rmtree(run / "checkpoints/20")
    jaxlang.train(word_config, run)
    assert ModelFile.load(run).step == 80
    assert "from step 20, are gone" in caplog.text


def test_a_damaged_model_is_left_for_the_user_to_move(word_config, run):
    content = (run / "model.safetensors").read_bytes()
    (run / "model.safetensors").write_bytes(content[:-64] + bytes(64))
    before = files(run)
    with pytest.raises(JaxlangError, match=r"fails its checksum.*move it away"):
        jaxlang.train(word_config, run)
    assert files(run) == before


def test_a_model_outlives_its_checkpoints(word_config, run, finished, no_training):
    shutil.rmtree(run / "checkpoints")
    before = files(run)
    word_config.train.steps = 100
    with pytest.raises(JaxlangError, match=r"no readable checkpoint.*init_from"):
        jaxlang.train(word_config, run)
    assert files(run) == before
    word_config.train.steps = 80
    assert jaxlang.train(word_config, run) == _FINISHED["result"]
    assert_same_run(run, finished)


@pytest.mark.parametrize("content", [b"", b'{"config": {"ki', b"[]", b'{"config": 1}', b"\xff\0"])
def test_damaged_settings_are_recovered_from_the_model(word_config, run, finished, content):
    (run / "jaxlang.json").write_bytes(content)
    word_config.model.filters = 9
    with pytest.raises(JaxlangError, match="filters=8, not 9"):
        jaxlang.train(word_config, run)
    word_config.model.filters = 8
    jaxlang.train(word_config, run)
    assert (run / "jaxlang.json").read_bytes() == (finished / "jaxlang.json").read_bytes()


def test_settings_from_elsewhere_are_not_overwritten(word_config, tmp_path):
    (tmp_path / "jaxlang.json").write_text('{"mine": 1}')
    with pytest.raises(JaxlangError, match="damaged, or not from a run"):
        jaxlang.train(word_config, tmp_path)
    assert (tmp_path / "jaxlang.json").read_text() == '{"mine": 1}'


def test_damaged_lines_of_the_log_are_kept_and_skipped(word_config, run, caplog):
    lines = (run / "metrics.jsonl").read_bytes().splitlines()
    lines[1:4] = [b"\0\xff{", b"[1]", b'{"step": "x"}']
    (run / "metrics.jsonl").write_bytes(b"\n".join(lines))
    assert jaxlang.train(word_config, run) == _FINISHED["result"]
    assert (run / "metrics.jsonl").read_bytes().splitlines() == lines
    assert "3 damaged line(s)" in caplog.text


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: (path / "state/parameters-head.kernel/0.0").unlink(),
        lambda path: (
            shutil.copy(path / "state/statistics-norm.var/0", path / "state/x")
            and (path / "state/x").replace(path / "state/statistics-norm.mean/0")
        ),
        lambda path: [file.write_bytes(b"") for file in files(path)],
    ],
    ids=["missing array", "other numbers", "all empty"],
)
def test_a_damaged_checkpoint_is_skipped_and_replaced(word_config, run, finished, damage, caplog):
    damage(run / "checkpoints/80")
    jaxlang.train(word_config, run)
    assert "80 is damaged" in caplog.text
    assert_same_run(run, finished)
    like = Stepper(LanguageTask(word_config)).initial_state(0)
    states = (Checkpoints(folder / "checkpoints").restore(80, like) for folder in (run, finished))
    np.testing.assert_equal(*(state.parameters for state, _ in states))


def test_tensorboard_shows_each_record_once_after_resuming(word_config, run):
    event = pytest.importorskip("tensorboardX.proto.event_pb2").Event
    shutil.rmtree(run / "checkpoints/80")
    jaxlang.train(word_config, run)
    (path,) = Path(run, "tensorboard").iterdir()
    content, points = path.read_bytes(), []
    while content:  # TFRecords: a length, its checksum, the message, and its checksum.
        (size,) = struct.unpack_from("<Q", content)
        message, content = event.FromString(content[12 : 12 + size]), content[16 + size :]
        points += [(value.tag, message.step, value.simple_value) for value in message.summary.value]
    for tag, name in {"train/loss": "loss", "validation/accuracy": "validation_accuracy"}.items():
        expected = [(tag, r["step"], pytest.approx(r[name])) for r in records(run) if name in r]
        assert [point for point in points if point[0] == tag] == expected
    assert len(expected) == 4
