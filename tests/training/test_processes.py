"""Runs of the real command: killed, on several devices, and in several processes."""

import json
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

import jaxlang
from jaxlang.config import to_dict
from jaxlang.training.checkpoints import Checkpoints
from jaxlang.weights import ModelFile
from tests.helpers import assert_close, assert_same_run, records

pytestmark = pytest.mark.usefixtures("without_curves")


@pytest.fixture
def start(tmp_path):
    started = []

    def start(config, folder, *flags, devices=1, optimised=False):
        source = tmp_path / f"config{len(started)}.py"
        source.write_text(
            "from jaxlang.config import from_dict\n"
            f"get_config = lambda: from_dict({to_dict(config)})"
        )
        command = [sys.executable, "-m", "jaxlang", "train", f"--config={source}", "--json"]
        environment = os.environ | {
            "JAX_NUM_CPU_DEVICES": str(devices),
            "JAX_PLATFORMS": "cpu",
            "JAX_DISABLE_MOST_OPTIMIZATIONS": str(not optimised),
        }
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(
            subprocess.Popen([*command, f"--workdir={folder}", *flags], env=environment, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()


def finish(process, status=0):
    out, err = process.communicate(timeout=200)
    assert process.returncode == status, err
    return out, err


def wait_for(folder, sign, process):
    while process.poll() is None and not any(folder.glob(sign)):
        time.sleep(0.001)


def start_two_hosts(start, config, folders):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        flags = f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--processes=2"
    return [start(config, folder, *flags, f"--process-id={i}") for i, folder in enumerate(folders)]


def on_two_hosts(start, config, folders, status=0):
    return [finish(host, status) for host in start_two_hosts(start, config, folders)]


def assert_same_losses(folder, expected):
    for name, tolerance in {"step": 0, "loss": 1e-4, "gradient_norm": 2e-3}.items():
        assert_close(*([r[name] for r in records(run)] for run in (folder, expected)), tolerance)
    variances = (ModelFile.load(run).weights["norm.var"] for run in (folder, expected))
    assert_close(*variances, 1e-4)


def test_a_killed_or_stopped_run_ends_bit_identical(word_config, tmp_path, start, users_compiler):
    word_config.data.delete_rate, word_config.train.steps = 0.1, 200
    folder = tmp_path / "killed"
    process = start(word_config, folder, optimised=True)
    wait_for(folder, "checkpoints/60*", process)  # In the middle of a save.
    process.kill()
    finish(process, status=-9)

    # As in `jaxlang train 2>&1 | head`, whose reader is gone when the messages come.
    process = start(word_config, folder, optimised=True)
    process.stderr.close()
    process.stdout.close()
    wait_for(folder, "checkpoints/120", process)
    process.terminate()
    assert process.wait(timeout=200) == 130

    jaxlang.train(word_config, folder)
    jaxlang.train(word_config, tmp_path / "whole")
    assert_same_run(folder, tmp_path / "whole")


def test_sigterm_to_one_host_saves_and_stops_both(word_config, tmp_path, start):
    word_config.train.steps, word_config.train.patience = 1_000_000, 0
    # Nothing is learnt, so both hosts also halve the rate at the second evaluation.
    word_config.train.schedule, word_config.train.plateau_patience = "plateau", 1
    word_config.train.learning_rate, word_config.model.regulariser = 1e-20, "none"
    leader, follower = start_two_hosts(start, word_config, [tmp_path / "run"] * 2)
    wait_for(tmp_path / "run", "checkpoints/60", leader)
    follower.send_signal(signal.SIGTERM)
    messages = [finish(host, status=130)[1].splitlines()[-1] for host in (leader, follower)]
    step = Checkpoints(tmp_path / "run/checkpoints").steps()[0]
    assert messages == [f"stopped: saved step {step}; the same command resumes"] * 2
    rates = [record["learning_rate"] * 1e20 for record in records(tmp_path / "run")[3:5]]
    assert rates == pytest.approx([1, 0.5])


def test_devices_and_hosts_match_one_device_and_resume_each_others_runs(
    word_config, tmp_path, start
):
    word_config.data.delete_rate, word_config.train.schedule = 0.1, "plateau"
    # Adam turns rounding error in a bias before BatchNorm into steps of the size of the rate.
    word_config.train.steps, word_config.train.learning_rate = 60, 1e-5
    jaxlang.train(word_config, tmp_path / "one")

    folder, word_config.train.steps = tmp_path / "many", 20
    finish(start(word_config, folder, devices=4))
    word_config.train.steps = 40
    (leader, _), (follower, _) = on_two_hosts(start, word_config, [folder, tmp_path / "unused"])
    assert json.loads(leader.splitlines()[-1])["examples"] > 50
    assert "accuracy" not in follower
    assert not (tmp_path / "unused").exists()
    word_config.train.steps = 60
    jaxlang.train(word_config, folder)
    assert_same_losses(folder, tmp_path / "one")

    word_config.model.filters = 9
    for _, err in on_two_hosts(start, word_config, [folder, folder], status=2):
        assert "model.filters=8, not 9" in err
