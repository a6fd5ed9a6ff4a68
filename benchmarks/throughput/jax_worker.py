"""Times one row on jaxlang, through the code that train.py runs, and saves its batches."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.timing import peak_resident_bytes, time_calls
from jaxlang.config import from_dict
from jaxlang.data.vocabulary import BLANK, PAD, SPECIAL_TOKENS
from jaxlang.models.inference import compile_predictor
from jaxlang.models.saved import named_weights
from jaxlang.ops import hopper_kernels
from jaxlang.runs import task_class
from jaxlang.training.devices import compute_dtype
from jaxlang.training.loop import steps_per_call
from jaxlang.training.step import Stepper
from jaxlang.training.task import Task

BATCHES = 16


def real_batches(task: Task, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The first batches of the run, as model inputs and classes."""
    drawn = task.draw(np.arange(BATCHES * size), seed=0)
    if task.device_data is not None:
        tokens, targets = (array[drawn] for array in task.device_data)
    else:
        lots = np.random.default_rng(0).random(drawn.shape) * (drawn >= SPECIAL_TOKENS)
        blanks = np.arange(len(drawn)), lots.argmax(1)
        tokens, targets = drawn, np.maximum(drawn[blanks] - SPECIAL_TOKENS, 0)
        tokens[blanks] = BLANK
    return tokens.reshape(BATCHES, size, -1), targets.reshape(BATCHES, size)


def forward_flops(model: Any, tokens: np.ndarray) -> float:
    """Of the textbook model's matrix products, on the real tokens of one batch."""
    matrices = {
        n: w.size for n, w in named_weights(model).items() if w.ndim > 1 and "table" not in n
    }
    per_token = sum(size for name, size in matrices.items() if name.startswith("encoder"))
    per_row = sum(matrices.values()) - per_token
    return 2.0 * (per_token * (tokens != PAD).sum() / BATCHES + per_row * tokens.shape[1])


def compile_times(prepare: Any) -> tuple[Any, dict[str, float]]:
    """Seconds to trace and compile with an empty disk cache, and then with a full one."""
    times = {}
    for name in ("compile_seconds", "cached_compile_seconds"):
        jax.clear_caches()
        start = time.perf_counter()
        prepared = prepare()
        times[name] = time.perf_counter() - start
    return prepared, times


def time_training(task: Task, seconds: float) -> dict[str, float]:
    stepper, steps = Stepper(task), steps_per_call(task.config.train)
    state, step = stepper.initial_state(seed=0), 0
    lower = stepper.scan.lower
    _, times = compile_times(
        lambda: lower(state, stepper.device_data, stepper.draw(0, 0, steps)).compile()
    )

    def call() -> None:
        nonlocal state, step
        state, step = stepper.run(state, stepper.draw(0, step, steps))[0], step + steps

    return times | time_calls(call, lambda: jax.block_until_ready(state), seconds, steps)


def time_prediction(task: Task, model: Any, tokens: np.ndarray, seconds: float) -> dict[str, float]:
    model = optax.tree.cast(model, compute_dtype(task.config.train.precision))

    def best(model: Any, tokens: jax.Array) -> jax.Array:
        inputs = [tokens] if task.labels else [tokens, (tokens == BLANK).argmax(1)]
        return model(*inputs).argmax(-1)

    batches = list(jax.device_put(tokens))

    def prepare() -> Any:
        predict = compile_predictor(best, model)
        predict.func.lower(*predict.args, batches[0]).compile()
        return predict

    predict, times = compile_times(prepare)
    turn, last = 0, predict(batches[0])

    def call() -> None:
        nonlocal turn, last
        turn, last = turn + 1, predict(batches[turn % BATCHES])

    return times | time_calls(call, lambda: last.block_until_ready(), seconds)


def matrix_rate() -> dict[str, Any]:
    device, dtype = jax.devices()[0], compute_dtype("auto")
    size = 2048 if device.platform == "cpu" else 8192
    matrix, square = jnp.ones((size, size), dtype), jax.jit(lambda a, b: a @ b)
    timing = time_calls(lambda: square(matrix, matrix).block_until_ready(), lambda: None, 4)
    return {
        "flops": 2 * size**3 / timing["fastest"],
        "device": device.device_kind,
        "platform": device.platform,
    }


def use_cache(folder: Path) -> None:
    jax.config.update("jax_compilation_cache_dir", str(folder))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)


def measure(job: dict[str, Any]) -> dict[str, Any]:
    if job["phase"] == "matrix":
        return matrix_rate()
    folder, config = Path(job["folder"]), from_dict(job["config"])
    use_cache(folder / "compiled")
    task = task_class(config)(config)
    model = jax.jit(task.new_model)(jax.random.key(0))
    tokens, targets = real_batches(task, config.train.batch_size)
    sizes = len(task.vocabulary), len(task.labels)
    np.savez(folder / "batches.npz", tokens=tokens, targets=targets, sizes=sizes)
    if job["phase"] == "train":
        result = time_training(task, job["seconds"]) | {"flops": 3 * forward_flops(model, tokens)}
    else:
        result = time_prediction(task, model, tokens, job["seconds"]) | {
            "flops": forward_flops(model, tokens)
        }
    on_device = (jax.devices()[0].memory_stats() or {}).get("peak_bytes_in_use")
    return result | {"peak_bytes": on_device or peak_resident_bytes()}


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    with hopper_kernels(given.get("kernels", False)):
        print(json.dumps(measure(given)))
