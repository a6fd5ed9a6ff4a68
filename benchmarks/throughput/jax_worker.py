"""Times one row on jaxlang, through the code that train.py runs."""

import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.throughput import profile
from benchmarks.timing import peak_resident_bytes, time_calls
from benchmarks.waves import Measure, Result
from jaxlang.config import Config
from jaxlang.data.vocabulary import BLANK
from jaxlang.models.inference import classify, compile_predictor
from jaxlang.models.saved import construct
from jaxlang.ops import hopper_kernels
from jaxlang.runs import task_class
from jaxlang.training.devices import compute_dtype
from jaxlang.training.loop import steps_per_call
from jaxlang.training.step import Stepper
from jaxlang.training.task import Task


class Workload(NamedTuple):
    compile: Callable[[], jax.stages.Compiled]
    call: Callable[[], object]
    wait: Callable[[], object]
    steps: int
    data_bytes: int


def training(task: Task) -> Workload:
    stepper, steps = Stepper(task), steps_per_call(task.config.train)
    state, step = stepper.initial_state(seed=0), 0

    def call() -> None:
        nonlocal state, step
        state, step = stepper.run(state, stepper.draw(0, step, steps))[0], step + steps

    data = jax.tree.leaves((stepper.device_data, stepper.draw(0, 0, steps)))
    return Workload(
        lambda: stepper.compile(state, steps),
        call,
        lambda: jax.block_until_ready(state),
        steps,
        sum(array.nbytes for array in data),
    )


def prediction(config: Config, saved: Any) -> Workload:
    tokens, classes = saved["sizes"].tolist()
    model = jax.jit(lambda key: construct(config, tokens, classes, key))(jax.random.key(0))
    model = optax.tree.cast(model, compute_dtype(config.train.precision))

    def best(model: Any, tokens: jax.Array) -> jax.Array:
        scores = classify(model, tokens) if classes else model(tokens, (tokens == BLANK).argmax(1))
        return scores.argmax(-1)

    predict, batches = compile_predictor(best, model), jax.device_put(list(saved["tokens"]))
    turns = cycle(batches)
    return Workload(
        lambda: predict.func.lower(*predict.args, batches[0]).compile(),
        lambda: predict(next(turns)).block_until_ready(),
        lambda: None,
        1,
        batches[0].nbytes,
    )


def _profile(work: Workload) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        with jax.profiler.trace(folder):
            for _ in range(profile.CALLS):
                work.call()
            work.wait()
        data = jax.profiler.ProfileData.from_file(str(next(Path(folder).rglob("*.xplane.pb"))))
    planes = (plane for plane in data.planes if "GPU" in plane.name)
    events = (e for p in planes for line in p.lines if "Stream" in line.name for e in line.events)
    kernels = (
        (f"{e.name[:60]} {str(dict(e.stats).get('name', ''))[-70:]}".strip(), e.duration_ns / 1e3)
        for e in events
    )
    return profile.summarise(kernels, profile.CALLS * work.steps)


def prepare(config: Config, phase: str, batches: Path, seconds: float, kernels: bool) -> Measure:
    if phase == "train":
        work = training(task_class(config)(config))
    else:
        work = prediction(config, np.load(batches))
    with hopper_kernels(kernels):
        start = time.perf_counter()
        plan = work.compile().memory_analysis()
        result = {"compile_seconds": time.perf_counter() - start}
        work.call()
        work.wait()

    def measure() -> Result:
        with hopper_kernels(kernels):
            timing = result | time_calls(work.call, work.wait, seconds, work.steps)
            if jax.default_backend() == "cpu":
                return timing | {"peak_bytes": peak_resident_bytes()}
            arrays = plan.argument_size_in_bytes + plan.output_size_in_bytes
            peak = arrays - plan.alias_size_in_bytes + plan.temp_size_in_bytes - work.data_bytes
            return timing | {"peak_bytes": peak} | _profile(work)

    return measure


def prepare_matmul(size: int, seconds: float) -> Measure:
    device, square = jax.devices()[0], jax.jit(lambda a, b: a @ b)
    matrix = jnp.asarray(np.random.default_rng(0).normal(size=(size, size)), compute_dtype("auto"))
    square(matrix, matrix).block_until_ready()

    def measure() -> Result:
        timing = time_calls(lambda: square(matrix, matrix).block_until_ready(), int, seconds)
        flops = 2 * size**3 / timing["fastest"]
        return {"flops": flops, "on_gpu": device.platform == "gpu", "device": device.device_kind}

    return measure
