"""Flax's standard layers, with PyTorch's initial scales and constants."""

import math
from collections.abc import Callable
from typing import Any

import jax
from flax import nnx
from jaxtyping import Array


def uniform(rngs: nnx.Rngs, shape: tuple[int, ...], fan_in: int) -> nnx.Param[Array]:
    bound = 1 / math.sqrt(fan_in)
    return nnx.Param(jax.random.uniform(rngs.params(), shape, minval=-bound, maxval=bound))


def linear(inputs: int, outputs: int, rngs: nnx.Rngs) -> nnx.Linear:
    initial = nnx.initializers.variance_scaling(1 / 3, "fan_in", "uniform")
    return nnx.Linear(inputs, outputs, kernel_init=initial, rngs=rngs)


def layer_norm(width: int, rngs: nnx.Rngs) -> nnx.LayerNorm:
    return nnx.LayerNorm(width, epsilon=1e-5, use_fast_variance=False, rngs=rngs)


def batch_norm(width: int, rngs: nnx.Rngs) -> nnx.BatchNorm:
    return nnx.BatchNorm(width, momentum=0.9, epsilon=1e-5, use_fast_variance=False, rngs=rngs)


def rematerialised[Module: nnx.Module](layer: Module, enabled: bool) -> Callable[..., Any]:
    """`layer`, recomputed in the backward pass instead of keeping its activations."""
    return jax.checkpoint(layer) if enabled else layer  # type: ignore[arg-type, return-value]
