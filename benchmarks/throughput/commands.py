"""Whole commands, timed from the start of the process to a validation accuracy."""

import os
import re
import subprocess
import sys
import tempfile
import time
from typing import Any

from benchmarks.timing import ROOT, markdown_table


def seconds_to_accuracy(command: list[str], accuracy: float, cache: str) -> float | None:
    environment = os.environ | {"JAXLANG_CACHE": cache}
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *command],
        cwd=ROOT,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        for line in process.stdout:
            if (found := re.search(r"validation.* accuracy ([\d.]+)", line)) and float(
                found[1]
            ) >= accuracy:
                process.kill()
                return time.perf_counter() - start
    return None


def time_commands(
    model: str, overrides: list[str], accuracy: float, on_gpu: bool
) -> dict[str, Any]:
    """Both sides start cold: nothing is compiled or prepared beforehand."""
    mix = "fused+graph" if on_gpu else "fused+trim"
    with tempfile.TemporaryDirectory() as folder:
        ours = ["train.py", f"--config={model}", f"--workdir={folder}/run", *overrides]
        theirs = ["-m", f"{__package__}.torch_train", model, mix, *overrides]
        times = [seconds_to_accuracy(command, accuracy, folder) for command in (ours, theirs)]
    return {
        "model": model,
        "accuracy": accuracy,
        "jaxlang_seconds": times[0],
        "torch_seconds": times[1],
        "mix": mix,
    }


def commands_table(commands: list[dict[str, Any]]) -> str:
    def cells(row: dict[str, Any]) -> list[str]:
        times = row["jaxlang_seconds"], row["torch_seconds"]
        shown = ["not reached" if seconds is None else f"{seconds:.0f}" for seconds in times]
        ratio = f"{times[1] / times[0]:.1f}×" if all(times) else ""
        return [row["model"], f"{row['accuracy']:.0%}", *shown, row["mix"], ratio]

    columns = ["whole command", "to accuracy", "jaxlang s", "PyTorch s", "its mix", "speedup"]
    return markdown_table(columns, list(map(cells, commands)))
