import json
import os
import subprocess
import sys

from benchmarks.pytorch.mixes import torch_mixes
from benchmarks.throughput.present import Results
from benchmarks.timing import ROOT
from jaxlang.config import load_config


def test_the_rehearsal_runs_each_kind_of_check_and_writes_the_results(tmp_path):
    only = "kernel ffn|cnn (train|predict) 8/(jaxlang|torch/(eager|matmul))|train gru|detect$"
    command = [sys.executable, "-m", "benchmarks.gpu", "--cpu", only, f"--output={tmp_path}"]
    environment = os.environ | {"JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "results.json").read_bytes())
    assert results["runs"].keys() == {"run train gru", "run detect"}
    assert [result["worst error"] < 0.05 for result in results["kernels"].values()] == [True]
    for name in "cnn train 8", "cnn predict 8":
        row = results["rows"][name]
        fastest = min(timing["seconds"] for timing in row["torch"].values())
        speedup = fastest / row["jaxlang"]["default"]["seconds"]
        assert f"| {name} | {speedup:.1f}× |" in done.stdout
    assert (tmp_path / "results.md").read_text(encoding="utf-8") == done.stdout
    assert (tmp_path / "speedup.png").read_bytes().startswith(b"\x89PNG")


def test_a_failed_mix_is_named_and_the_others_still_count(tmp_path):
    results = Results({"gpu": "card"}, ["m train 8"], tmp_path)
    timing = {"seconds": 1.0, "spread": 0.0}
    results.add("rows", "m train 8/jaxlang/default", timing)
    results.add("rows", "m train 8/torch/eager", timing | {"seconds": 3.0})
    results.add("rows", "m train 8/torch/graph", {"error": "crashed"})
    written = (tmp_path / "results.md").read_text(encoding="utf-8")
    assert "| m train 8 | 3.0× |" in written
    assert "FAILED rows / m train 8 / torch / graph: crashed" in written


def test_pytorch_gets_graphs_and_compilation_on_a_gpu():
    for name in "cnn", "gru", "transformer", "bigru":
        mixes = torch_mixes(load_config(name), "train", on_gpu=True)
        assert any(mix.endswith("graph+compile") for mix in mixes)
