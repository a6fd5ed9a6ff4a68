import errno
import os
import signal

import filelock
import jax.numpy as jnp
import numpy as np
import pytest

import jaxlang
from jaxlang import JaxlangError
from jaxlang.tasks.language import LanguageTask
from jaxlang.training.checkpoints import Checkpoints
from jaxlang.weights import ModelFile
from tests.helpers import assert_same_run, records

pytestmark = pytest.mark.usefixtures("without_curves")


def at_draw(monkeypatch, example, action):
    draw = LanguageTask.draw

    def watched(self, numbers, seed):
        if numbers[0] == example:
            action()
        return draw(self, numbers, seed)

    monkeypatch.setattr(LanguageTask, "draw", watched)


def script_scores(monkeypatch, scores):
    remaining = iter(scores)
    monkeypatch.setattr(LanguageTask, "score", lambda *_: next(remaining))


def test_a_run_learns_and_evaluates_the_same_from_its_file(word_config, tmp_path):
    result = jaxlang.train(word_config, tmp_path)
    assert result["accuracy"] > 0.8
    assert jaxlang.evaluate(tmp_path / "model.safetensors") == result
    log = records(tmp_path)
    assert [record["step"] for record in log] == list(range(10, 81, 10))
    assert {"gradient_norm", "learning_rate", "validation_accuracy"} < log[1].keys()
    assert Checkpoints(tmp_path / "checkpoints").steps()[:2] == [80, 60]


def test_a_stopped_or_crashed_or_damaged_run_ends_bit_identical(
    word_config, tmp_path, monkeypatch, caplog
):
    word_config.data.delete_rate = 0.1
    jaxlang.train(word_config, tmp_path / "whole")
    folder = tmp_path / "broken"

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt, match="saved step 25"):
        at_draw(patch, 20 * 16, lambda: signal.raise_signal(signal.SIGTERM))
        jaxlang.train(word_config, folder)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        at_draw(patch, 75 * 16, lambda: 1 / 0)
        jaxlang.train(word_config, folder)
    for path in (folder / "checkpoints/60/state").rglob("0*"):
        path.write_bytes(path.read_bytes()[:20])
    with (folder / "metrics.jsonl").open("a") as log:
        log.write('{"step": 8')

    jaxlang.train(word_config, folder)
    assert "60 is damaged" in caplog.text
    assert_same_run(folder, tmp_path / "whole")


def test_a_crash_between_the_checkpoint_and_the_model_loses_neither(
    word_config, tmp_path, monkeypatch
):
    word_config.train.steps = 40
    script_scores(monkeypatch, [0, 1])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        at_draw(patch, 25 * 16, lambda: patch.setattr(ModelFile, "save", lambda *_: 1 / 0))
        jaxlang.train(word_config, tmp_path)
    assert ModelFile.load(tmp_path).step == 20
    jaxlang.train(word_config, tmp_path)
    assert ModelFile.load(tmp_path).step == 40


def test_early_stopping_keeps_the_best_weights_and_a_plateau_halves_the_rate(
    word_config, tmp_path, monkeypatch
):
    word_config.train.schedule, word_config.train.steps = "plateau", 40
    script_scores(monkeypatch, [0, 1])
    jaxlang.train(word_config, tmp_path / "short")
    word_config.train.steps = 1000
    script_scores(monkeypatch, [0, 1, 0, 1, 0, 0, 0])
    jaxlang.train(word_config, tmp_path / "long")
    np.testing.assert_equal(*(ModelFile.load(tmp_path / run).weights for run in ("short", "long")))
    rates = [record["learning_rate"] for record in records(tmp_path / "long")[1::2]]
    assert rates == pytest.approx([0.02] * 4 + [0.01] * 2 + [0.005])


def test_a_folder_keeps_its_experiment(word_config, words_file, tmp_path):
    word_config.data.path = tmp_path / "words.tsv"
    word_config.data.path.write_bytes(words_file.read_bytes())
    folder = tmp_path / "run"
    jaxlang.train(word_config, folder)
    written = (folder / "model.safetensors").stat().st_mtime_ns
    jaxlang.train(word_config, folder)

    word_config.model.filters = 9
    with pytest.raises(JaxlangError, match=r"model\.filters=8, not 9"):
        jaxlang.train(word_config, folder)
    word_config.model.filters, word_config.train.steps = 8, 100
    with filelock.FileLock(folder / ".lock"), pytest.raises(JaxlangError, match="another process"):
        jaxlang.train(word_config, folder)
    assert (folder / "model.safetensors").stat().st_mtime_ns == written

    jaxlang.train(word_config, folder)
    assert [record["step"] for record in records(folder)] == list(range(10, 101, 10))

    word_config.data.path.write_bytes(words_file.read_bytes() + b"abba\tno\n")
    with pytest.raises(JaxlangError, match="different data"):
        jaxlang.train(word_config, folder)
    with pytest.raises(JaxlangError, match="changed since training"):
        jaxlang.evaluate(folder)


def test_a_loss_that_is_not_finite_names_the_step_and_the_last_checkpoint(
    word_config, tmp_path, monkeypatch
):
    task = LanguageTask(word_config)
    poisoned, loss = task.draw(np.arange(16) + 26 * 16, seed=0), LanguageTask.loss

    def poisoned_loss(self, model, device_data, drawn, key):
        value, accuracy = loss(self, model, device_data, drawn, key)
        return value / (drawn != poisoned).any().astype(value.dtype), accuracy

    monkeypatch.setattr(LanguageTask, "loss", poisoned_loss)
    with pytest.raises(
        JaxlangError, match=r"not finite at step 27; .*checkpoints/20; .*debug_nans"
    ):
        jaxlang.train(word_config, tmp_path)
    word_config.train.debug_nans = True
    with pytest.raises(
        JaxlangError, match=r"step 27; .*invalid value \(nan\) encountered in \w+, at jaxlang/"
    ):
        jaxlang.train(word_config, tmp_path)


def test_half_precision_trains_float32_weights(word_config, tmp_path, mixed_types):
    word_config.train.precision, word_config.train.accumulation = "bfloat16", 2
    assert jaxlang.train(word_config, tmp_path)["accuracy"] > 0.8
    assert {array.dtype for array in ModelFile.load(tmp_path).weights.values()} == {
        np.dtype("float32")
    }


def test_files_from_elsewhere_are_not_overwritten(word_config, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(JaxlangError, match=r"report\.html is not from a jaxlang run"):
        jaxlang.train(word_config, tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


@pytest.mark.parametrize(
    "writer", ["os.fsync", "orbax.checkpoint.JsonCheckpointHandler.async_save"]
)
def test_a_full_disk_leaves_the_run_resumable(word_config, tmp_path, monkeypatch, writer):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    jaxlang.train(word_config, tmp_path / "whole")
    with (
        monkeypatch.context() as patch,
        pytest.raises(JaxlangError, match="checkpoints are intact"),
    ):
        at_draw(patch, 25 * 16, lambda: patch.setattr(writer, full))
        jaxlang.train(word_config, tmp_path / "full")
    assert Checkpoints(tmp_path / "full/checkpoints").steps()[-1] == 20
    jaxlang.train(word_config, tmp_path / "full")
    assert_same_run(tmp_path / "full", tmp_path / "whole")


def test_running_out_of_memory_gives_advice(word_config, tmp_path, monkeypatch):
    loss = LanguageTask.loss

    def greedy(self, model, device_data, drawn, key):
        value, accuracy = loss(self, model, device_data, drawn, key)
        petabyte = jnp.zeros((1 << 24, 1 << 24)).at[drawn, drawn].set(accuracy)
        return value, (petabyte @ petabyte)[drawn[0], drawn[1]]

    monkeypatch.setattr(LanguageTask, "loss", greedy)
    with pytest.raises(JaxlangError, match=r"out of memory; lower train.batch_size \(16\)"):
        jaxlang.train(word_config, tmp_path)
