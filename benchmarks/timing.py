"""Timing and memory, measured the same way for every contender."""

import json
import os
import platform
import re
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from jaxlang.reports.tables import Table

ROOT = Path(__file__).parents[1]
REPEATS = 5


def time_calls(
    call: Callable[[], object], wait: Callable[[], object], seconds: float, steps: int = 1
) -> dict[str, float]:
    """Seconds a step, over `REPEATS` rounds that take about `seconds` in all. `call` is warm."""

    def timed(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    calls = 1
    while (elapsed := timed(calls)) * calls < seconds / REPEATS / 2:
        calls *= 4
    rounds = [timed(max(1, int(seconds / REPEATS / elapsed))) / steps for _ in range(REPEATS)]
    median = statistics.median(rounds)
    return {
        "seconds": median,
        "fastest": min(rounds),
        "spread": (max(rounds) - min(rounds)) / median,
    }


def peak_resident_bytes() -> int:
    # Linux carries ru_maxrss over from the parent process, so it reads its own record instead.
    if sys.platform == "linux":
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def in_own_process(module: str, job: dict[str, Any], **environment: str) -> dict[str, Any]:
    """Run a worker on a job, so that no contender shares threads, memory or caches."""
    command = [sys.executable, "-m", module, json.dumps(job)]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env=os.environ | environment, check=False
    )
    if done.returncode:
        return {"error": (done.stderr.strip().splitlines() or [f"exit {done.returncode}"])[-1]}
    return json.loads(done.stdout.splitlines()[-1])


def time_command(*arguments: str, **environment: str) -> tuple[float, int]:
    """The seconds and peak bytes of one whole jaxlang command."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "jaxlang", *arguments],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
    ) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in (0, int(arguments[0] == "check")):
        raise SystemExit(f"jaxlang {' '.join(arguments)} failed")
    return time.perf_counter() - start, 1024 * usage.ru_maxrss


def describe_machine(*packages: str) -> dict[str, Any]:
    cpuinfo = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    versions = {package: metadata.version(package) for package in packages}
    cpu = names[0] if names else platform.processor()
    return {"cpu": cpu, "cores": cores, "python": platform.python_version(), **versions}


def markdown_table(columns: list[str], rows: list[list[str]]) -> str:
    return Table("", columns, rows).markdown()
