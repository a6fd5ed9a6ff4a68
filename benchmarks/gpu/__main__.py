"""Run every check that needs a GPU: the kernels, the speed beside PyTorch, and real commands."""

import argparse
import os
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

from benchmarks.gpu.commands import command_jobs, toy_overrides
from benchmarks.gpu.kernels import kernel_jobs
from benchmarks.pytorch.mixes import torch_mixes
from benchmarks.throughput import rows
from benchmarks.throughput.machine import measure_machine
from benchmarks.throughput.present import Results
from benchmarks.timing import describe_machine
from benchmarks.waves import Job, run_wave

_PRELOAD = [f"benchmarks.throughput.{side}_worker" for side in ("jax", "torch")]
_WAVE = 32  # The jobs that one GPU's memory holds at a time.
_KERNEL_LIMIT, _LIMIT = 60, 200
# Processes share the GPU and the cores, and no compilation comes from a cache.
_ENVIRONMENT = {
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    "OMP_NUM_THREADS": "1",
    "TORCHINDUCTOR_COMPILE_THREADS": "1",
}


def parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="a pattern for the jobs to run")
    parser.add_argument("--cpu", action="store_true", help="rehearse at toy sizes, with no GPU")
    parser.add_argument("--output", type=Path, default=Path("runs/gpu"), help="a folder")
    return parser.parse_args(argv)


def _rows(folder: Path, toy: bool) -> list[rows.Row]:
    found = []
    for model in rows.BATCH_SIZES:
        shapes = [
            (phase, size)
            for phase in ("train", "predict")
            for size in ([8] if toy else rows.default_batch_sizes(model, phase, on_gpu=True))
        ]
        corpus = rows.stand_in_corpus(300) if toy else None
        config = rows.config_of(model, corpus, toy_overrides(model) if toy else [])
        found += rows.make_rows(model, config, shapes, folder, on_gpu=True)
    return found


def _timing_waves(chosen: list[rows.Row], toy: bool) -> list[tuple[Job, ...]]:
    """Jobs that compile for about as long share a wave, since it waits for its slowest."""
    seconds, ours, theirs = 0.01 if toy else 0.3, [], []
    for row in chosen:
        ours += [row.jaxlang_job(seconds), row.jaxlang_job(seconds, kernels=True)][: 2 - toy]
        for mix in torch_mixes(row.config, row.phase, on_gpu=True):
            mix = re.sub(r"\+?(graph|compile)", "", mix).lstrip("+") if toy else mix
            theirs.append(row.torch_job(seconds, mix))
    compiled = [job for job in theirs if "compile" in job.name]
    others = [job for job in theirs if "compile" not in job.name]
    return [wave for jobs in (ours, others, compiled) for wave in batched(jobs, _WAVE)]


def main(argv: list[str] | None = None) -> int:
    arguments, start = parse(argv), time.monotonic()
    toy, cores = arguments.cpu, describe_machine()["cores"]
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as background:
        os.environ |= _ENVIRONMENT | {"JAXLANG_CACHE": scratch, "TORCHINDUCTOR_CACHE_DIR": scratch}
        os.environ |= {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"} if toy else {}
        machine = measure_machine(*((64, 0.01) if toy else (8192, 0.2)), _PRELOAD)
        if not (toy or machine["gpu"]):
            raise SystemExit("error: JAX sees no GPU; --cpu rehearses without one")
        chosen = background.submit(_rows, Path(scratch), toy)
        results = Results(machine, [], arguments.output)

        def run(section: str, jobs: list[Job] | tuple[Job, ...], limit: float) -> None:
            wanted = [job for job in jobs if re.search(arguments.only, job.name)]
            for job, result in run_wave(wanted, cores, limit * (5 if toy else 1), _PRELOAD):
                results.add(section, job.name, result)
                outcome = result.get("error", "done")
                print(f"{time.monotonic() - start:3.0f} s {job.name}: {outcome}", file=sys.stderr)
            results.plot()

        run("kernels", kernel_jobs(toy), _KERNEL_LIMIT)
        results.data["rows"] = {row.name: {} for row in chosen.result()}
        for wave in _timing_waves(chosen.result(), toy):
            run("rows", wave, _LIMIT)
        run(
            "runs",
            command_jobs(rows.stand_in_corpus(300 if toy else 8_000), Path(scratch), toy),
            _LIMIT,
        )
    print(results.summary())
    return int(any(results.failures()))


if __name__ == "__main__":
    sys.exit(main())
