"""Times one row on PyTorch, with one mix of options."""

import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path

import numpy as np
import torch

from benchmarks.pytorch import steps
from benchmarks.pytorch.references import reference_model
from benchmarks.pytorch.steps import DEVICE
from benchmarks.pytorch.tuned import tune
from benchmarks.throughput import profile
from benchmarks.timing import peak_resident_bytes, time_calls
from benchmarks.waves import Measure, Result
from jaxlang.config import Config
from jaxlang.data.vocabulary import PAD


def _profile(call: Callable[[], None]) -> Result:
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as trace:
        for _ in range(profile.CALLS):
            call()
        steps.wait()
    events = (e for e in trace.events() if e.device_type == torch.autograd.DeviceType.CUDA)
    return profile.summarise(((e.name[:90], e.device_time) for e in events), profile.CALLS)


def prepare(config: Config, phase: str, path: Path, seconds: float, mix: set[str]) -> Measure:
    steps.tune_backends()
    saved = dict(np.load(path))
    batches = [steps.prepared(*b, mix) for b in zip(saved["tokens"], saved["targets"], strict=True)]
    data_bytes = torch.cuda.memory_allocated()
    model = reference_model(config, *saved["sizes"].tolist()).to(DEVICE)
    if "eager" not in mix:
        most = int((saved["tokens"] != PAD).sum((1, 2)).max())
        tune(model, mix, most_tokens=most + -most % 8)
    start = time.perf_counter()
    if phase == "train":
        rate = torch.tensor(config.train.learning_rate, device=DEVICE)
        step = steps.training_step(model, config.train, mix, rate)
    else:
        step = steps.prediction_step(model, mix, batches[0])
    # Each shape is compiled and tuned here, outside the timing and the peak.
    for batch in batches:
        step(batch)
        if not mix >= {"group", "compile"} and time.perf_counter() - start > 2 * seconds:
            break
    if DEVICE == "cuda":
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    step = steps.captured(step, batches[0]) if "graph" in mix else step
    steps.wait()
    result, turns = {"compile_seconds": time.perf_counter() - start}, cycle(batches)

    def call() -> None:
        step(next(turns))
        if phase == "predict":
            steps.wait()

    def measure() -> Result:
        timing = result | time_calls(call, steps.wait, seconds)
        if DEVICE == "cpu":
            return timing | {"peak_bytes": peak_resident_bytes()}
        peak = torch.cuda.max_memory_allocated() - data_bytes
        return timing | {"peak_bytes": peak} | _profile(call)

    return measure


def prepare_matmul(size: int, seconds: float) -> Measure:
    matrix = torch.randn(size, size, dtype=steps.compute_dtype(set()), device=DEVICE)

    def measure() -> Result:
        timing = time_calls(lambda: matrix @ matrix, steps.wait, seconds)
        return {"flops": 2 * size**3 / timing["fastest"], "on_gpu": DEVICE == "cuda"}

    return measure
