"""Which rows there are, and measuring one on both sides."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import in_own_process
from jaxlang.cache import cache_folder
from jaxlang.config import Config, RecurrentClozeConfig, RecurrentConfig, to_dict

BATCHES = {
    "cnn": {"train": (64, 4096), "predict": (1, 4096)},
    "gru": {"train": (64, 4096), "predict": (1, 4096)},
    "transformer": {"train": (64, 1024), "predict": (1, 1024)},
    "bigru": {"train": (128, 1024), "predict": (1, 1024)},
}
LARGE_GPU_PREDICTION = {"cnn": 65_536, "gru": 65_536, "transformer": 16_384, "bigru": 8_192}
# By default glibc unmaps each large tensor, and PyTorch pays for fresh pages at every step.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}
WORKERS = JAX_WORKER, TORCH_WORKER = [f"{__package__}.{side}_worker" for side in ("jax", "torch")]


def default_batches(model: str, phase: str, on_gpu: bool) -> tuple[int, ...]:
    return (
        (1, LARGE_GPU_PREDICTION[model]) if on_gpu and phase == "predict" else BATCHES[model][phase]
    )


def torch_mixes(config: Config, phase: str, on_gpu: bool, compile_: bool) -> list[str]:
    """Eager first. Skipping padding needs shapes that vary, which rules out CUDA graphs."""
    recurrent = isinstance(config.model, RecurrentConfig)
    packs = recurrent or (config.model.kind == "transformer" and phase == "predict")
    mixes = ["fused+trim", "fused+pack"] if packs else ["fused+trim"]
    if isinstance(config.model, RecurrentClozeConfig):
        mixes = ["fused"]  # Windows are nearly all full, so there is little to skip.
    # torch.compile leaves nn.GRU and nn.LSTM to run eagerly.
    if compile_ and not recurrent:
        mixes += ["fused+graph+compile"] if on_gpu else ["fused+compile", "fused+trim+compile"]
    if on_gpu:
        mixes += ["fused+graph", "fused+graph+fp16"]
    if phase == "predict":
        mixes = [mix.removeprefix("fused+") for mix in mixes if mix != "fused"]
    return ["eager", *mixes]


def stand_in_corpus() -> Path:
    """Chinese words drawn by their real frequencies: a real vocabulary with no download."""
    path = cache_folder("benchmarks") / "chinese-words.txt"
    if not path.exists():
        from jaxlang.data.words.wordlists import read_list

        words, frequencies = map(np.array, zip(*read_list("zh", "large").items(), strict=True))
        lines = np.random.default_rng(0).choice(
            words, (80_000, 64), p=frequencies / frequencies.sum()
        )
        path.write_text("\n".join(map("".join, lines.tolist())), encoding="utf-8")
    return path


def measure_row(
    config: Config, phase: str, mixes: list[str], seconds: float, matrix_rate: float, kernels: bool
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        job = {"config": to_dict(config), "phase": phase, "seconds": seconds, "folder": folder}
        ours = in_own_process(JAX_WORKER, job | {"kernels": kernels})
        if "error" in ours:
            raise SystemExit(f"jaxlang failed: {ours['error']}")
        theirs = {
            mix: in_own_process(
                TORCH_WORKER, job | {"mix": mix}, **({} if mix == "eager" else KEEP_MEMORY)
            )
            for mix in mixes
        }
    if "error" in theirs["eager"]:
        raise SystemExit(f"PyTorch failed: {theirs['eager']['error']}")
    best = min(theirs, key=lambda mix: theirs[mix].get("seconds", np.inf))
    return {
        "speedup": theirs[best]["seconds"] / ours["seconds"],
        "speedup_over_eager": theirs["eager"]["seconds"] / ours["seconds"],
        "share_of_matrix_rate": ours["flops"] / ours["seconds"] / matrix_rate,
        "best_mix": best,
        "jaxlang": ours,
        "torch": theirs,
    }
