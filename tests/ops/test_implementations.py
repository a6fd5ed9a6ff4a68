"""Each implementation gives the reference's values and gradients, on shapes that divide nothing."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlang.ops import plain_forms
from jaxlang.ops.by_length import map_buckets
from jaxlang.ops.convolution import api as convolution
from jaxlang.ops.cross_entropy.api import linear_cross_entropy
from jaxlang.ops.dispatch import implementation
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.feed_forward.api import FeedForwardWeights, feed_forward
from jaxlang.ops.projection.api import project
from jaxlang.ops.recurrence.api import recurrence
from jaxlang.ops.recurrence.cells import CELLS
from tests.helpers import assert_close


@pytest.fixture(params=["cpu", "gpu"])
def check(request, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: request.param)

    def compare(function, *shapes):
        rng = np.random.default_rng(1)
        inputs = [rng.normal(0, 0.5, shape).astype(np.float32) for shape in shapes]

        def values_and_gradients():
            gradient = jax.grad(lambda args: jnp.sin(function(*args)).sum())
            return jax.jit(lambda args: (function(*args), gradient(args)))(inputs)

        fast = values_and_gradients()
        with plain_forms():
            assert_close(fast, values_and_gradients(), 1e-4)

    return compare


def ragged(batch, time, holes=False):
    rng = np.random.default_rng(0)
    mask = np.arange(time) < np.r_[time, rng.integers(0, time + 1, batch - 1)][:, None]
    return rng.integers(0, 6, (batch, time)), mask & (rng.random(mask.shape) > 0.3 * holes)


def test_a_jitted_function_is_traced_again_for_the_reference():
    is_reference = jax.jit(lambda: implementation() == "reference")
    assert not is_reference()
    with plain_forms():
        assert is_reference()


@pytest.mark.parametrize(
    ("cell", "reverse", "batch", "folded"),
    [
        ("gru", False, 71, True),
        ("gru", True, 1, False),
        ("lstm", True, 37, True),
        ("lstm", False, 70, False),
    ],
)
def test_recurrence(check, cell, reverse, batch, folded):
    tokens, mask = ragged(batch, 19, holes=True)  # Two unrolled runs, and a remainder.
    gates = CELLS[cell].gates * 5

    def function(table, kernel, bias):
        x_proj = Lookup(table, jnp.asarray(tokens) if folded else None)
        return recurrence(CELLS[cell], x_proj, kernel, bias, jnp.asarray(mask), reverse=reverse)

    check(function, (6, gates) if folded else (batch, 19, gates), (5, gates), (gates,))


@pytest.mark.parametrize("operation", [convolution.convolve, convolution.convolve_and_max])
@pytest.mark.parametrize(("batch", "widths"), [(1, (3, 2, 6)), (13, (1, 2, 5)), (71, (4, 3))])
def test_convolution(check, monkeypatch, operation, batch, widths):
    monkeypatch.setattr(convolution.cpu, "_CACHED_RESPONSES", 300)
    monkeypatch.setattr(convolution, "_MANY_POSITIONS", 300)
    tokens, mask = map(jnp.asarray, ragged(batch, 5))

    def function(table, *kernels):
        return jnp.maximum(operation(Lookup(table, tokens), kernels, mask), -9)

    check(function, (6, 7), *((width, 7, 3) for width in widths))


@pytest.mark.parametrize(("batch", "key"), [(1, None), (67, jax.random.key(3))])
def test_feed_forward(check, batch, key):
    mask = jnp.asarray(ragged(batch, 9)[1])

    def function(x, *weights):
        return feed_forward(FeedForwardWeights(*weights), x, mask, 0.3, key)

    check(function, (batch, 9, 5), (5, 11), (11,), (11, 5), (5,))


@pytest.mark.parametrize(("rows", "share"), [(3, 1.0), (301, 0.7), (10, 0.0)])
def test_cross_entropy(check, rows, share):
    rng = np.random.default_rng(0)
    targets, mask = jnp.asarray(rng.integers(0, 13, rows)), jnp.asarray(rng.random(rows) < share)

    def function(*arrays):
        loss, hits = linear_cross_entropy(*arrays, targets, mask)
        return loss / rows * (1 + hits.mean(dtype=jnp.float32))

    check(function, (rows, 5), (13, 5), (13,))


@pytest.mark.parametrize("table_shape", [(6, 3), (40, 3), (200, 3), (9, 7, 3)])
@pytest.mark.parametrize("few_positions", [10, 100])
def test_projecting_a_table_of_any_size_or_a_sequence(
    check, monkeypatch, table_shape, few_positions
):
    monkeypatch.setattr("jaxlang.ops.projection.cpu._FEW_ROWS", 10)
    monkeypatch.setattr("jaxlang.ops.projection.cpu._FEW_POSITIONS", few_positions)
    tokens = jnp.asarray(np.random.default_rng(0).integers(0, table_shape[0], (9, 7)))
    mask = jnp.asarray(ragged(9, 7, holes=True)[1])

    def function(table, *layer):
        projected = project(Lookup(table, tokens if table.ndim == 2 else None), *layer, mask)
        return jnp.where(mask[..., None], projected.dense(), 0)

    check(function, table_shape, (3, 5), (5,))


def test_map_buckets(check):
    tokens, mask = ragged(301, 7, holes=True)
    tokens = jnp.asarray(tokens * mask)

    def function(table):
        return map_buckets(lambda x: jnp.where(x[..., None] > 0, table[x], 0).sum(1), tokens)

    check(function, (6, 3))
