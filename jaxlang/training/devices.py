"""What the hardware decides for a run."""

import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from jax.typing import DTypeLike

from jaxlang.config import Config
from jaxlang.errors import JaxlangError


class Placement:
    """Every device holds the whole model and takes a share of each batch.

    The step is still written for the whole batch, and the compiler divides it. So BatchNorm,
    dropout and the loss are what they would be on one device.
    """

    def __init__(self, batch_size: int) -> None:
        devices = sorted(jax.devices(), key=lambda device: device.process_index)
        if batch_size % len(devices):
            raise JaxlangError(
                f"train.batch_size ({batch_size}) must be a multiple of the number of devices "
                f"({len(devices)})"
            )
        mesh = jax.sharding.Mesh(devices, ("batch",), axis_types=(AxisType.Auto,))
        self.everywhere = NamedSharding(mesh, PartitionSpec())
        self._by_example = NamedSharding(mesh, PartitionSpec(None, "batch"))

    def replicate(self, tree: Any) -> Any:
        def place(array: Any) -> jax.Array:
            return jax.make_array_from_process_local_data(self.everywhere, np.asarray(array))

        return jax.tree.map(place, tree)

    def shard(self, own_batches: np.ndarray) -> jax.Array:
        return jax.make_array_from_process_local_data(self._by_example, own_batches)


def local_copy[T](replicated: T) -> T:
    return jax.tree.map(lambda array: array.addressable_data(0), replicated)


def compute_dtype(precision: str) -> DTypeLike:
    """The type of activations. Weights and optimiser state are always float32."""
    if precision != "auto":
        return jnp.dtype(precision)
    device = jax.local_devices()[0]
    # NVIDIA's tensor cores take bfloat16 from compute capability 8. AMD names an architecture.
    major = str(getattr(device, "compute_capability", "")).partition(".")[0]
    has_bfloat16 = device.platform == "tpu" or (major.isdigit() and int(major) >= 8)
    return jnp.bfloat16 if has_bfloat16 else jnp.float32


def describe_devices() -> str:
    if jax.default_backend() != "cpu":
        return f"{jax.device_count()} × {jax.devices()[0].device_kind}"
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{cores} {platform.machine()} CPU core{'' if cores == 1 else 's'}"


@contextmanager
def memory_advice(config: Config) -> Iterator[None]:
    """Turns XLA's report of a failed allocation into what to do about it."""
    try:
        yield
    except (jax.errors.JaxRuntimeError, ValueError, MemoryError) as error:
        signs = "RESOURCE_EXHAUSTED", "Out of memory"
        if not isinstance(error, MemoryError) and not any(sign in str(error) for sign in signs):
            raise
        remat = ", or on a GPU set model.remat" if not getattr(config.model, "remat", True) else ""
        raise JaxlangError(
            f"out of memory; lower train.batch_size ({config.train.batch_size}) "
            f"and raise train.accumulation to match{remat}"
        ) from error
