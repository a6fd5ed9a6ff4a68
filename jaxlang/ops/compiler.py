"""Compiling with the options that suit the device."""

from collections.abc import Callable
from typing import Any

import jax

# XLA uses half of an AVX-512 register unless asked. A processor without them ignores this.
_CPU_OPTIONS = {"xla_cpu_prefer_vector_width": 512}


def tuned_jit(function: Callable[..., Any], **arguments: Any) -> Any:
    """`jax.jit` for an outermost function: JAX refuses compiler options inside another jit."""
    options = _CPU_OPTIONS if jax.default_backend() == "cpu" else None
    return jax.jit(function, compiler_options=options, **arguments)
