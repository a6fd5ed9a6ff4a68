"""A training step and a prediction step, with a mix of options."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from jaxlang.config import TrainConfig
from jaxlang.data.vocabulary import PAD

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


class Batch(NamedTuple):
    tokens: Tensor
    targets: Tensor
    lengths: Tensor | None = None  # On the host, for packed sequences.


Step = Callable[[Batch], object]


def tune_backends() -> None:
    torch.backends.cudnn.benchmark = True
    torch.set_flush_denormal(True)  # As XLA does; denormals slow a CPU many times over.


def wait() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def compute_dtype(mix: set[str]) -> torch.dtype:
    half = torch.float16 if "fp16" in mix else torch.bfloat16
    return half if DEVICE == "cuda" else torch.float32


def prepared(tokens: np.ndarray, targets: np.ndarray, mix: set[str]) -> Batch:
    lengths = (tokens != PAD).sum(1)
    tokens = tokens[:, : lengths.max()] if "pack" in mix else tokens
    on_device = (torch.tensor(x, device=DEVICE).long().contiguous() for x in (tokens, targets))
    return Batch(*on_device, torch.tensor(lengths) if "pack" in mix else None)


def _compiled[F: Callable[..., object]](function: F, mix: set[str]) -> F:
    whole = "compile" in mix and "group" not in mix
    return torch.compile(function, dynamic=False) if whole else function


def training_step(model: nn.Module, config: TrainConfig, mix: set[str], rate: Tensor) -> Step:
    """`rate` is the learning rate, as a tensor so that a CUDA graph sees it change."""
    if "flat" in mix:
        return _flat_step(model, config, mix, rate)
    optimiser = torch.optim.AdamW(
        model.parameters(),
        float(rate) if "eager" in mix and DEVICE == "cuda" else rate,
        betas=(0.9, config.square_decay),
        weight_decay=config.weight_decay,
        fused="eager" not in mix or None,
        capturable="graph" in mix,
    )

    def loss(batch: Batch) -> Tensor:
        with torch.autocast(DEVICE, compute_dtype(mix), DEVICE == "cuda", cache_enabled=False):
            return nn.functional.cross_entropy(model(batch.tokens, batch.lengths), batch.targets)

    loss = _compiled(loss, mix)

    def step(batch: Batch) -> None:
        optimiser.zero_grad()
        loss(batch).backward()
        nn.utils.clip_grad_norm_(model.parameters(), config.clip_norm, foreach=True)
        optimiser.step()

    return step


def _flat_step(model: nn.Module, config: TrainConfig, mix: set[str], rate: Tensor) -> Step:
    """The model runs wholly in the compute type, and AdamW updates one float32 vector."""
    # Odd sizes go last, where they leave the matrices aligned for the tensor cores.
    parameters = sorted(model.parameters(), key=lambda parameter: parameter.numel() % 8 > 0)
    weights = nn.utils.parameters_to_vector(parameters).detach()
    mean, square, count = torch.zeros_like(weights), torch.zeros_like(weights), rate * 0
    model.to(compute_dtype(mix))
    shared = weights.to(compute_dtype(mix), copy=True)
    nn.utils.vector_to_parameters(shared, parameters)

    def loss(batch: Batch) -> Tensor:
        return nn.functional.cross_entropy(
            model(batch.tokens, batch.lengths).float(), batch.targets
        )

    def update(gradients: tuple[Tensor, ...]) -> None:
        gradient = torch.cat([part.flatten() for part in gradients]).float()
        gradient = gradient * (config.clip_norm / gradient.norm()).clamp(max=1)
        count.add_(1)
        mean.lerp_(gradient, 0.1)
        square.lerp_(gradient.square(), 1 - config.square_decay)
        scale = (square / (1 - config.square_decay**count)).sqrt() + 1e-8
        weights.sub_(rate * (mean / (1 - 0.9**count) / scale + config.weight_decay * weights))
        shared.copy_(weights)

    loss, update = _compiled(loss, mix), _compiled(update, mix)
    return lambda batch: update(torch.autograd.grad(loss(batch), parameters))


def prediction_step(model: nn.Module, mix: set[str], example: Batch) -> Step:
    model.eval().to(compute_dtype(mix)).requires_grad_(False)

    def best(batch: Batch) -> Tensor:
        return model(batch.tokens, batch.lengths).argmax(-1)

    if "compile" in mix:  # What depends only on the weights is computed first, outside the graph.
        with torch.inference_mode(), torch.compiler.set_stance("force_eager"):
            best(Batch(example.tokens[:1], example.targets))
    return torch.inference_mode()(_compiled(best, mix))


def captured(step: Step, example: Batch) -> Step:
    """`step` as a CUDA graph, which reads each batch from fixed buffers."""
    buffers = Batch(example.tokens.clone(), example.targets.clone())
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):
            step(buffers)
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step(buffers)

    # The graph points into tensors that only `step` keeps alive.
    def replay(batch: Batch, _: Step = step) -> None:
        torch._foreach_copy_(buffers[:2], batch[:2])
        graph.replay()

    return replay
