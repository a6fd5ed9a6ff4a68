"""Each Pallas kernel's values and gradients, against the reference in float32."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.timing import time_calls
from benchmarks.waves import Job, Measure
from jaxlang.ops import hopper_kernels, plain_forms
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.feed_forward.api import FeedForwardWeights, feed_forward
from jaxlang.ops.recurrence.api import recurrence
from jaxlang.ops.recurrence.cells import CELLS

TOLERANCE = 0.02


class Case(NamedTuple):
    function: Callable[..., jax.Array]
    inputs: list[jax.Array]

    def value_and_gradients(self, inputs: list[jax.Array]) -> list[jax.Array]:
        value, pull_back = jax.vjp(self.function, *inputs)
        slope = jnp.sin(jnp.arange(value.size, dtype=jnp.float32)).reshape(value.shape)
        return [value, *pull_back(slope.astype(value.dtype))]


def _normal(*scaled_shapes: tuple[float, Any]) -> list[jax.Array]:
    rng = np.random.default_rng(0)
    return [jnp.asarray(rng.normal(0, s, shape), jnp.bfloat16) for s, shape in scaled_shapes]


def _ragged(batch: int, time: int) -> jax.Array:
    """Rows of any length, with holes."""
    rng = np.random.default_rng(0)
    within = np.arange(time) < np.r_[time, rng.integers(0, time + 1, batch - 1)][:, None]
    return jnp.asarray(within & (rng.random((batch, time)) < 0.9))


def recurrence_case(cell: str, reverse: bool, batch: int, time: int, width: int) -> Case:
    mask, gates = _ragged(batch, time), CELLS[cell].gates * width
    return Case(
        lambda x, *weights: recurrence(CELLS[cell], Lookup(x), *weights, mask, reverse=reverse),
        _normal((1, (batch, time, gates)), (width**-0.5, (width, gates)), (0.3, gates)),
    )


def feed_forward_case(rate: float, batch: int, time: int, width: int, hidden: int) -> Case:
    mask, key = _ragged(batch, time), jax.random.key(0)
    expand, contract = (width**-0.5, (width, hidden)), (hidden**-0.5, (hidden, width))
    return Case(
        lambda x, *weights: feed_forward(FeedForwardWeights(*weights), x, mask, rate, key),
        _normal((1, (batch, time, width)), expand, (0.3, hidden), contract, (0.3, width)),
    )


def errors(case: Case, found: list[np.ndarray]) -> list[float]:
    """Of the value and of each gradient, relative to the reference's."""
    with plain_forms(), jax.default_matmul_precision("highest"):
        wanted = jax.jit(case.value_and_gradients)(optax.tree.cast(case.inputs, jnp.float32))
    pairs = zip(found, jax.device_get(wanted), strict=True)
    return [float(np.linalg.norm(a.astype(b.dtype) - b) / np.linalg.norm(b)) for a, b in pairs]


def check(make: Callable[..., Case], sizes: tuple[Any, ...], seconds: float) -> Measure:
    """Fails a kernel that is further off than bfloat16 explains, or that does not repeat."""
    case, runs = make(*sizes), {}
    for name, enabled in ("kernel", True), ("XLA", False):
        with hopper_kernels(enabled):
            compiled = jax.jit(case.value_and_gradients).lower(case.inputs).compile()
        runs[name] = partial(compiled, case.inputs)
    found, *repeats = (jax.device_get(runs["kernel"]()) for _ in range(4))
    worst, xla = errors(case, found), errors(case, jax.device_get(runs["XLA"]()))
    if not np.max(worst) <= max(TOLERANCE, *xla):
        raise ValueError(f"the value and gradients are off by {np.round(worst, 3)}")
    if not all(all(map(np.array_equal, found, again)) for again in repeats):
        raise ValueError("the results change from run to run")

    def microseconds(run: Callable[[], Any]) -> int:
        timing = time_calls(run, lambda: jax.block_until_ready(run()), seconds)
        return round(1e6 * timing["seconds"])

    result = {
        "kernels": runs["kernel"].func.as_text().count('custom_call_target="mosaic_gpu'),
        "worst error": round(max(worst), 4),
        "XLA's error": round(max(xla), 4),
    }
    return lambda: result | {f"{name} µs": microseconds(run) for name, run in runs.items()}


def kernel_jobs(toy: bool) -> list[Job]:
    """Without a Hopper GPU, these check the XLA implementations."""
    recurrences = [
        ("gru", True, 1, 5, 70),
        *(("gru", False, batch, 22, 128) for batch in (64, 4096)),
        *(("gru", True, batch, 32, 512) for batch in (128, 1024)),
        ("gru", False, 301, 13, 200),
        ("lstm", True, 37, 9, 100),
        ("lstm", False, 999, 33, 384),
    ]
    blocks = [(0.0, 37, 9, 50, 333), (0.1, 64, 22, 128, 2048), (0.1, 1024, 22, 128, 2048)]
    kinds = [("recurrence", recurrence_case, recurrences), ("ffn", feed_forward_case, blocks)]
    return [
        Job(f"kernel {kind} {sizes}", f"{__name__}:check", (make, sizes, 0.05))
        for kind, make, cases in kinds
        for sizes in cases[: 1 if toy else None]
    ]
