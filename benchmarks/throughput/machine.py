"""The machine that both sides run on."""

from collections.abc import Sequence
from typing import Any

from benchmarks.timing import describe_machine
from benchmarks.waves import Job, run_wave


def measure_machine(size: int, seconds: float, preload: Sequence[str] = ()) -> dict[str, Any]:
    """Its description, with each library's rate on a matmul of `size` rows."""
    jobs = [
        Job(side, f"{__package__}.{side}_worker:prepare_matmul", (size, seconds))
        for side in ("jax", "torch")
    ]
    found = {job.name: result for job, result in run_wave(jobs, 2, 300, preload)}
    ours, theirs = found["jax"], found["torch"]
    if error := ours.get("error") or theirs.get("error"):
        raise SystemExit(f"error: {error}")
    if ours["on_gpu"] != theirs["on_gpu"]:
        raise SystemExit("error: only one of JAX and PyTorch sees the GPU")
    return describe_machine("jax", "flax", "torch") | {
        "gpu": ours["device"] if ours["on_gpu"] else None,
        "jax_matmul_gflops": round(ours["flops"] / 1e9),
        "torch_matmul_gflops": round(theirs["flops"] / 1e9),
    }
