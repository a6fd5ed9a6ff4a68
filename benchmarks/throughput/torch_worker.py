"""Times one row on PyTorch, in each of the mixes of options that it is given."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.references import reference_model
from benchmarks.timing import peak_resident_bytes, time_calls
from jaxlang.config import Config, from_dict
from jaxlang.data.vocabulary import PAD

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
Step = Callable[[Tensor, Tensor, Tensor | None], object]


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def half_type(mix: set[str]) -> torch.dtype:
    return torch.float16 if "fp16" in mix else torch.bfloat16


def training_step(model: nn.Module, config: Config, mix: set[str]) -> tuple[Step, Any]:
    train = config.train
    optimiser = torch.optim.AdamW(
        model.parameters(),
        train.learning_rate,
        betas=(0.9, train.square_decay),
        weight_decay=train.weight_decay,
        fused="fused" in mix or None,
        capturable="graph" in mix,
    )

    def loss(tokens: Tensor, targets: Tensor, lengths: Tensor | None) -> Tensor:
        with torch.autocast(DEVICE, half_type(mix), DEVICE == "cuda", cache_enabled=False):
            return nn.functional.cross_entropy(model(tokens, lengths), targets)

    loss_of = (
        torch.compile(loss, dynamic=None if "trim" in mix else False) if "compile" in mix else loss
    )

    def step(tokens: Tensor, targets: Tensor, lengths: Tensor | None) -> None:
        optimiser.zero_grad()
        loss_of(tokens, targets, lengths).backward()
        nn.utils.clip_grad_norm_(model.parameters(), train.clip_norm, foreach=True)
        optimiser.step()

    return step, optimiser


def prediction_step(model: nn.Module, mix: set[str]) -> Step:
    model.eval().to(half_type(mix) if DEVICE == "cuda" else torch.float32)

    def best(tokens: Tensor, _: Tensor, lengths: Tensor | None) -> Tensor:
        return model(tokens, lengths).argmax(-1)

    dynamic = None if "trim" in mix else False
    return torch.inference_mode()(
        torch.compile(best, dynamic=dynamic) if "compile" in mix else best
    )


def prepared(
    tokens: np.ndarray, targets: np.ndarray, mix: set[str]
) -> tuple[Tensor, Tensor, Tensor | None]:
    """A batch on the device: cut to its longest row for "trim", and with lengths for "pack"."""
    lengths = (tokens != PAD).sum(1)
    tokens = tokens[:, : lengths.max()] if mix & {"trim", "pack"} else tokens
    on_device = (
        torch.tensor(array, device=DEVICE).long().contiguous() for array in (tokens, targets)
    )
    return *on_device, torch.tensor(lengths) if "pack" in mix else None


def captured(step: Step, example: tuple[Tensor, Tensor, Tensor | None]) -> Step:
    """`step` as a CUDA graph, which reads each batch from fixed buffers."""
    buffers = example[0].clone(), example[1].clone()
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(*buffers, None)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(*buffers, None)

    def replay(tokens: Tensor, targets: Tensor, _: Tensor | None, alive: Step = step) -> None:
        torch._foreach_copy_(buffers, (tokens, targets))
        graph.replay()

    return replay


def tune_backends() -> None:
    torch.backends.cudnn.benchmark = True
    torch.set_flush_denormal(True)  # As XLA does; denormals slow a CPU many times over.


def matrix_rate() -> dict[str, Any]:
    size, dtype = (8192, torch.bfloat16) if DEVICE == "cuda" else (2048, torch.float32)
    matrix = torch.ones(size, size, dtype=dtype, device=DEVICE)
    return {
        "flops": 2 * size**3 / time_calls(lambda: matrix @ matrix, wait, 4)["fastest"],
        "platform": DEVICE,
    }


def measure(job: dict[str, Any]) -> dict[str, Any]:
    if job["phase"] == "matrix":
        return matrix_rate()
    tune_backends()
    config, mix = from_dict(job["config"]), set(job["mix"].split("+"))
    saved = np.load(Path(job["folder"], "batches.npz"))
    batches = [
        prepared(*batch, mix) for batch in zip(saved["tokens"], saved["targets"], strict=True)
    ]
    model = reference_model(config, *saved["sizes"].tolist()).to(DEVICE)
    start = time.perf_counter()
    step = (
        training_step(model, config, mix)[0]
        if job["phase"] == "train"
        else prediction_step(model, mix)
    )
    step = captured(step, batches[0]) if "graph" in mix else step
    # Each new shape is compiled or tuned once, outside the timing.
    for batch in {batch[0].shape: batch for batch in batches}.values():
        step(*batch)
    wait()
    compile_seconds, turn = time.perf_counter() - start, 0

    def call() -> None:
        nonlocal turn
        turn += 1
        step(*batches[turn % len(batches)])

    timing = time_calls(call, wait, job["seconds"])
    peak = torch.cuda.max_memory_allocated() if DEVICE == "cuda" else peak_resident_bytes()
    return timing | {"compile_seconds": compile_seconds, "peak_bytes": peak}


if __name__ == "__main__":
    print(json.dumps(measure(json.loads(sys.argv[1]))))
