"""What the hardware decides for a run."""

import jax
import jax.numpy as jnp
from jax.typing import DTypeLike


def compute_dtype(precision: str) -> DTypeLike:
    """The type of activations. Weights and optimiser state are always float32."""
    if precision != "auto":
        return jnp.dtype(precision)
    device = jax.local_devices()[0]
    # NVIDIA's tensor cores take bfloat16 from compute capability 8. AMD names an architecture.
    major = str(getattr(device, "compute_capability", "")).partition(".")[0]
    has_bfloat16 = device.platform == "tpu" or (major.isdigit() and int(major) >= 8)
    return jnp.bfloat16 if has_bfloat16 else jnp.float32
