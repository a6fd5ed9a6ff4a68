import json

import pytest

from benchmarks.throughput import jax_worker, present, rows, torch_worker
from jaxlang.config import load_config


@pytest.mark.parametrize(("name", "phase"), [("word_config", "train"), ("cloze_config", "predict")])
def test_a_row_is_measured_on_both_sides_and_written(name, phase, request, tmp_path, monkeypatch):
    config = request.getfixturevalue(name)
    if name == "cloze_config":
        config.model = type(config.model)(embedding=8, width=8)
    workers = {rows.JAX_WORKER: jax_worker, rows.TORCH_WORKER: torch_worker}
    monkeypatch.setattr(
        rows, "in_own_process", lambda worker, job, **_: workers[worker].measure(job)
    )
    monkeypatch.setattr(jax_worker, "use_cache", lambda _: None)
    monkeypatch.setattr(jax_worker.jax, "clear_caches", lambda: None)
    monkeypatch.setattr(torch_worker, "tune_backends", lambda: None)

    row = {"model": "m", "batch": 16, "phase": phase}
    row |= rows.measure_row(config, phase, ["eager", "fused+pack"], 0.01, 1e9, kernels=False)
    fastest = min(timing["seconds"] for timing in row["torch"].values())
    assert row["speedup"] == fastest / row["jaxlang"]["seconds"]
    present.save(
        {"machine": {"platform": "cpu", "cores": 2}, "rows": [row], "commands": []}, tmp_path
    )
    assert json.loads((tmp_path / "results.json").read_text())["rows"] == [row]
    assert f"{row['speedup']:.1f}×" in (tmp_path / "results.md").read_text(encoding="utf-8")
    assert (tmp_path / "speedup.png").read_bytes().startswith(b"\x89PNG")


def test_pytorch_gets_graphs_and_compilation_on_a_gpu():
    mixes = rows.torch_mixes(load_config("transformer"), "train", on_gpu=True, compile_=True)
    assert {"eager", "fused+graph", "fused+graph+compile"} <= set(mixes)
