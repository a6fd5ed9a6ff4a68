"""The kernels run in Pallas' interpreter, and are lowered for a GPU, on a machine with none."""

import os

import jax
import jax.numpy as jnp
import pytest
from jax._src.pallas.mosaic_gpu.interpret import params as interpreter
from jax._src.state.types import TransformedRef
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu

from benchmarks import kernels
from benchmarks.kernels import feed_forward_case, recurrence_case
from jaxlang.ops import dispatch, hopper_kernels, plain_forms

clusters = pytest.mark.skipif(
    jax.__version_info__ < (0, 11) or int(os.environ.get("PJRT_NPROC", 0)) < 12,
    reason="interpreting a cluster needs JAX 0.11, and a thread a block (PJRT_NPROC=12)",
)


@pytest.fixture(autouse=True)
def hopper(monkeypatch):
    monkeypatch.setattr(dispatch, "on_one_hopper", lambda: True)


@pytest.fixture
def interpreted(monkeypatch):
    """The interpreter multiplies only what lies untransposed in shared memory."""
    wgmma = plgpu.wgmma

    def staged(total, *operands):
        def multiply(*slots):
            for slot, operand in zip(slots, operands, strict=True):
                slot[...] = operand[...]
            wgmma(total, *slots)

        pl.run_scoped(multiply, *(plgpu.SMEM(x.shape, x.dtype) for x in operands))

    monkeypatch.setattr(plgpu, "wgmma", staged)
    monkeypatch.setattr(TransformedRef, "transpose", lambda ref, order: ref[...].transpose(order))
    monkeypatch.setattr(plgpu, "load", lambda ref, *_, **__: ref[...])
    with interpreter.force_gpu_interpret_mode(interpreter.InterpretGPUParams()):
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
def test_a_kernel_gives_the_plain_values_and_gradients(interpreted, monkeypatch, make, sizes):
    monkeypatch.setattr("jaxlang.ops.feed_forward.hopper_pairs._MOST_SHARES", 2)
    assert kernels.worst_error(make(*sizes)) < kernels.TOLERANCE / 2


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
    with hopper_kernels():
        assert kernel_count(make(*sizes)) == count


def test_kernels_need_asking_for_bfloat16_and_the_chip(monkeypatch):
    case = recurrence_case("gru", False, 3, 2, 8)
    assert kernel_count(case) == 0
    with hopper_kernels():
        assert kernel_count(case, [x.astype(jnp.float32) for x in case.inputs]) == 0
        with plain_forms():
            assert kernel_count(case) == 0
        monkeypatch.undo()
        assert kernel_count(case) == 0


def test_the_benchmark_fails_a_kernel_that_is_off(capsys):
    def drifting(x):
        return x * (1.1 if dispatch.kernels_apply(x) else 1)

    inputs = [jnp.ones(3, jnp.bfloat16)]
    assert kernels.compare([kernels.Case("same", jnp.square, inputs)], seconds=0.01)
    assert not kernels.compare([kernels.Case("off", drifting, inputs)], seconds=0.01)
    assert "| off | 0.1" in capsys.readouterr().out
