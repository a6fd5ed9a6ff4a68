import os
import warnings
from types import SimpleNamespace

import jax
import numpy as np
import pytest
from jax.experimental.compilation_cache import compilation_cache

from jaxlang.cli import main
from jaxlang.cli.cluster import local_device_ids
from jaxlang.cli.runtime import cache_compilations, set_up_jax


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    names = "JAX_COMPILATION_CACHE_DIR", "XLA_PYTHON_CLIENT_PREALLOCATE"
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k not in names})


def test_a_truncated_entry_of_the_compilation_cache_heals(tmp_path):
    os.environ["JAXLANG_CACHE"], usual = str(tmp_path), jax.config.jax_compilation_cache_dir

    def compile_again():
        def triple(x):
            return x * 3

        assert jax.jit(triple)(np.int32(2)) == 6

    with warnings.catch_warnings():
        shown = []
        warnings.showwarning = lambda message, *_: shown.append(str(message))
        cache_compilations()
        jax.config.update("jax_compilation_cache_dir", os.environ["JAX_COMPILATION_CACHE_DIR"])
        compilation_cache.reset_cache()
        try:
            compile_again()
            (entry,) = tmp_path.glob("compiled/jit_triple-*-cache")
            entry.write_bytes(entry.read_bytes()[:50])
            compile_again()
        finally:
            jax.config.update("jax_compilation_cache_dir", usual)
            compilation_cache.reset_cache()
        warnings.warn("another warning", stacklevel=1)
    assert entry.stat().st_size > 50
    assert shown == ["another warning"]


@pytest.mark.parametrize(
    ("command", "setting"),
    [
        ("detect --model=absent word", "false"),
        ("fill --model=absent 我_", "false"),
        ("serve absent", "false"),
        ("export absent --format=stablehlo", "false"),
        ("eval --workdir=absent", "false"),
        ("train --config=cnn --config.data.path=absent", None),
    ],
)
def test_only_training_reserves_gpu_memory(command, setting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(command.split()) == 2
    assert os.environ.get("XLA_PYTHON_CLIENT_PREALLOCATE") == setting


def test_an_nvidia_driver_beside_a_cpu_only_jax_is_pointed_out(monkeypatch, caplog):
    monkeypatch.setattr("shutil.which", lambda name: f"/bin/{name}")
    monkeypatch.setattr("jax.default_backend", lambda: "cpu")
    monkeypatch.setitem(jax.config._value_holders, "jax_platforms", SimpleNamespace(value=""))
    set_up_jax()
    assert "JAX runs on the CPU" in caplog.text


def slurm(tasks, rank, visible, **more):
    place = {"SLURM_STEP_TASKS_PER_NODE": tasks, "SLURM_LOCALID": str(rank)}
    return place | {"CUDA_VISIBLE_DEVICES": visible} | more


@pytest.mark.parametrize(
    ("environment", "ids"),
    [
        ({}, None),
        (slurm("1(x2)", 0, "0,1,2,3"), []),
        (slurm("4(x2)", 3, "0,1,2,3"), [3]),
        (slurm("4(x2),2", 1, "0,1,2,3", SLURM_NODEID="2"), [2, 3]),
        (slurm("4", 3, "0"), []),
        (slurm("2", 1, "0,1", SLURM_GPUS_PER_TASK="2"), []),
        (slurm("2", 1, "2,3", SLURM_GPUS_ON_NODE="4"), []),
        (slurm("2", 1, ""), None),
        (slurm("1", 0, "0,1", JAX_LOCAL_DEVICE_IDS="1"), None),
        ({"OMPI_COMM_WORLD_LOCAL_RANK": "0", "OMPI_COMM_WORLD_LOCAL_SIZE": "1"}, []),
    ],
)
def test_a_scheduled_process_takes_the_gpus_that_it_was_given(environment, ids):
    assert local_device_ids(environment) == ids
