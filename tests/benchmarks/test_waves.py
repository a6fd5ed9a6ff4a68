import os
import signal
import time
from pathlib import Path

from benchmarks.waves import Job, run_wave


def prepare(fault, log):
    def note(event):
        with Path(log).open("a") as file:
            print(event, file=file)
        return {"setting": os.environ.get("SETTING")}

    if fault == "hangs":
        time.sleep(600)
    if fault == "crashes":
        os.kill(os.getpid(), signal.SIGKILL)
    if fault == "raises":
        raise ValueError("bad\nin detail")
    note("prepared")
    return lambda: note("measured")


def test_a_fault_costs_one_job_and_timing_waits_for_all(tmp_path):
    log = tmp_path / "log"
    jobs = [
        Job(name, f"{__name__}:prepare", (name, log), {"SETTING": name})
        for name in ("first", "hangs", "crashes", "raises", "last")
    ]
    results = {job.name: result for job, result in run_wave(jobs, at_once=2, limit=8)}
    assert {name: result.get("error") or result["setting"] for name, result in results.items()} == {
        "first": "first",
        "hangs": "no result in 8 s",
        "crashes": "crashed with status -9",
        "raises": "ValueError: bad",
        "last": "last",
    }
    assert log.read_text().split() == ["prepared"] * 2 + ["measured"] * 2
    assert "SETTING" not in os.environ
