"""The kernels run in Pallas' interpreter, and are lowered for a GPU, on a machine with none."""

import os

import jax
import jax.numpy as jnp
import pytest
from jax.experimental.pallas import mosaic_gpu as plgpu

from benchmarks.gpu import kernels
from benchmarks.gpu.kernels import feed_forward_case, recurrence_case
from jaxlang.ops import dispatch, hopper_kernels, plain_forms

clusters = pytest.mark.skipif(
    int(os.environ.get("PJRT_NPROC", 0)) < 12,
    reason="interpreting a cluster needs a thread a block (PJRT_NPROC=12)",
)


@pytest.fixture(autouse=True)
def hopper(monkeypatch):
    monkeypatch.setattr(dispatch, "on_one_hopper", lambda: True)
    with hopper_kernels():
        yield


@pytest.fixture
def interpreted():
    with plgpu.force_gpu_interpret_mode(plgpu.InterpretGPUParams()):
        yield


def kernel_count(case, inputs=None):
    traced = jax.jit(case.value_and_gradients).trace(inputs or case.inputs)
    return traced.lower(lowering_platforms=("cuda",)).as_text().count("@mosaic_gpu")


@pytest.mark.parametrize(
    ("make", "sizes"),
    [
        (recurrence_case, ("gru", False, 19, 3, 70)),
        (recurrence_case, ("lstm", True, 5, 4, 20)),
        pytest.param(recurrence_case, ("lstm", False, 19, 3, 130), marks=clusters),
        pytest.param(recurrence_case, ("gru", True, 5, 3, 512), marks=clusters),
        (feed_forward_case, (0.3, 25, 7, 70, 300)),
        (feed_forward_case, (0.0, 1, 3, 5, 11)),
    ],
)
def test_a_kernel_gives_the_reference_values_and_gradients(interpreted, monkeypatch, make, sizes):
    monkeypatch.setattr("jaxlang.ops.feed_forward.hopper_pairs._MOST_SHARES", 2)
    case = make(*sizes)
    found = jax.device_get(jax.jit(case.value_and_gradients)(case.inputs))
    assert max(kernels.errors(case, found)) < kernels.TOLERANCE / 2


@pytest.mark.parametrize(
    ("make", "sizes", "count"),
    [
        (recurrence_case, ("gru", True, 300, 2, 512), 2),
        (recurrence_case, ("lstm", False, 3, 2, 100), 2),
        (recurrence_case, ("lstm", False, 3, 2, 512), 0),
        (feed_forward_case, (0.1, 9, 9, 128, 200), 3),
        (feed_forward_case, (0.1, 9, 9, 129, 200), 0),
    ],
)
def test_sizes_that_fit_lower_to_kernels_and_others_to_xla(make, sizes, count):
    assert kernel_count(make(*sizes)) == count


def test_kernels_need_bfloat16_and_the_chip_and_can_be_turned_off(monkeypatch):
    case = recurrence_case("gru", False, 3, 2, 8)
    assert kernel_count(case, [x.astype(jnp.float32) for x in case.inputs]) == 0
    for off in hopper_kernels(False), plain_forms():
        with off:
            assert kernel_count(case) == 0
    monkeypatch.undo()
    assert kernel_count(case) == 0


def test_the_benchmark_fails_a_kernel_that_is_off():
    def case(error):
        def function(x):
            return x * (1 + error * (dispatch.implementation(x) == "hopper"))

        return kernels.Case(function, [jnp.ones(3, jnp.bfloat16)])

    assert kernels.check(case, (0,), seconds=0.01)()["worst error"] < 0.01
    with pytest.raises(ValueError, match=r"off by \[0\.1"):
        kernels.check(case, (0.1,), seconds=0.01)
