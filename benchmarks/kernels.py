"""On a Hopper GPU, hold each Pallas kernel to the plain form, and time it beside the XLA form.

python -m benchmarks.kernels

The exit status is 1 if a kernel's values or gradients are further off than bfloat16 explains.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks.timing import markdown_table, time_calls
from jaxlang.ops import dispatch, hopper_kernels, plain_forms
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.feed_forward.api import FeedForwardWeights, feed_forward
from jaxlang.ops.recurrence.api import recurrence
from jaxlang.ops.recurrence.cells import CELLS

TOLERANCE = 0.02


class Case(NamedTuple):
    title: str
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
        f"{cell}{' reversed' * reverse}, {batch} × {time}, width {width}",
        lambda x, *weights: recurrence(CELLS[cell], Lookup(x), *weights, mask, reverse=reverse),
        _normal((1, (batch, time, gates)), (width**-0.5, (width, gates)), (0.3, gates)),
    )


def feed_forward_case(rate: float, batch: int, time: int, width: int, hidden: int) -> Case:
    mask, key = _ragged(batch, time), jax.random.key(0)
    expand, contract = (width**-0.5, (width, hidden)), (hidden**-0.5, (hidden, width))
    return Case(
        f"feed-forward, dropout {rate}, {batch} × {time}, width {width} to {hidden}",
        lambda x, *weights: feed_forward(FeedForwardWeights(*weights), x, mask, rate, key),
        _normal((1, (batch, time, width)), expand, (0.3, hidden), contract, (0.3, width)),
    )


def worst_error(case: Case) -> float:
    """Among the kernel's value and gradients, relative to the plain form's in float32."""
    with hopper_kernels():
        found = jax.device_get(jax.jit(case.value_and_gradients)(case.inputs))
    with plain_forms(), jax.default_matmul_precision("highest"):
        wanted = jax.jit(case.value_and_gradients)(optax.tree.cast(case.inputs, jnp.float32))
    pairs = zip(found, jax.device_get(wanted), strict=True)
    return np.max([np.linalg.norm(a.astype(b.dtype) - b) / np.linalg.norm(b) for a, b in pairs])


def microseconds(case: Case, kernels: bool, seconds: float) -> float:
    with hopper_kernels(kernels):
        run = jax.jit(case.value_and_gradients)

        def wait() -> None:
            jax.block_until_ready(run(case.inputs))

        wait()
        return 1e6 * time_calls(lambda: run(case.inputs), wait, seconds)["seconds"]


def compare(cases: list[Case], seconds: float = 1.0) -> bool:
    """Print the table, and say whether every kernel matched."""
    rows, errors = [], [worst_error(case) for case in cases]
    for case, error in zip(cases, errors, strict=True):
        kernel, xla = (microseconds(case, kernels, seconds) for kernels in (True, False))
        rows.append([case.title, f"{error:.4f}", f"{kernel:,.0f}", f"{xla / kernel:.2f}×"])
    print(markdown_table(["forward and backward", "error", "kernel µs", "against XLA"], rows))
    return all(error < TOLERANCE for error in errors)


def main() -> None:
    if not dispatch.on_one_hopper():
        raise SystemExit("error: the kernels need one Hopper GPU, such as an H100")
    recurrences = [
        *(("gru", False, batch, 22, 128) for batch in (64, 4096)),
        *(("gru", True, batch, 32, 512) for batch in (128, 1024)),
        ("gru", True, 1, 5, 70),
        ("gru", False, 301, 13, 200),
        ("lstm", True, 37, 9, 100),
        ("lstm", False, 999, 33, 384),
    ]
    blocks = [(0.1, 64, 22, 128, 2048), (0.1, 1024, 22, 128, 2048), (0.0, 37, 9, 50, 333)]
    cases = [recurrence_case(*c) for c in recurrences] + [feed_forward_case(*c) for c in blocks]
    raise SystemExit(0 if compare(cases) else 1)


if __name__ == "__main__":
    main()
