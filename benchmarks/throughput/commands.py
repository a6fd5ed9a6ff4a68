"""Whole commands, timed from the start of the process to a validation accuracy."""

import os
import re
import subprocess
import sys
import tempfile
import time
from typing import Any

from benchmarks.pytorch.mixes import KEEP_MEMORY
from benchmarks.timing import ROOT, markdown_table


def seconds_to_accuracy(command: list[str], accuracy: float, **environment: str) -> float | None:
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *command],
        cwd=ROOT,
        env=os.environ | environment,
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


def time_commands(model: str, mix: str, overrides: list[str], accuracy: float) -> dict[str, Any]:
    """Both sides start cold: nothing is compiled or prepared beforehand."""
    with tempfile.TemporaryDirectory() as folder:
        ours = ["train.py", f"--config={model}", f"--workdir={folder}/run", *overrides]
        theirs = ["-m", "benchmarks.pytorch.train", model, mix, *overrides]
        return {
            "accuracy": accuracy,
            "jaxlang_seconds": seconds_to_accuracy(ours, accuracy, JAXLANG_CACHE=folder),
            "torch_seconds": seconds_to_accuracy(theirs, accuracy, **KEEP_MEMORY),
            "mix": mix,
        }


def commands_table(commands: dict[str, dict[str, Any]]) -> str:
    def cells(model: str, row: dict[str, Any]) -> list[str]:
        times = row["jaxlang_seconds"], row["torch_seconds"]
        shown = ["not reached" if seconds is None else f"{seconds:.0f}" for seconds in times]
        ratio = f"{times[1] / times[0]:.1f}×" if all(times) else ""
        return [model, f"{row['accuracy']:.0%}", *shown, row["mix"], ratio]

    columns = ["whole command", "to accuracy", "jaxlang s", "PyTorch s", "its mix", "speedup"]
    return markdown_table(columns, [cells(*item) for item in commands.items()])
