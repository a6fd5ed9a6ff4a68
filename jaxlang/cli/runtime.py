"""Process-wide settings, which a command may choose and a library may not."""

import atexit
import gc
import logging
import os
import shutil

from jaxlang.cache import cache_folder
from jaxlang.errors import JaxlangError

logger = logging.getLogger(__name__)


def cache_compilations() -> None:
    """Through the environment, which JAX reads when it is imported, if it ever is."""
    try:
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_folder("compiled")))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")
    except OSError as error:
        logger.warning("Compiling without a cache: %s", error)


def set_up_prediction() -> None:
    cache_compilations()
    # Importing JAX makes many lasting objects, which Python would sweep again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def set_up_jax(
    coordinator: str | None = None, processes: int | None = None, process_id: int | None = None
) -> None:
    cache_compilations()
    import jax

    if (coordinator, processes, process_id) != (None, None, None):
        try:
            # JAX would otherwise listen on every interface.
            jax.distributed.initialize(
                coordinator, processes, process_id, coordinator_bind_address=coordinator
            )
        except (ValueError, TypeError, RuntimeError) as error:
            raise JaxlangError(
                f"cannot join the other processes ({error}); "
                "check --coordinator, --processes and --process-id"
            ) from error
    chosen = jax.config.values["jax_platforms"]
    if shutil.which("nvidia-smi") and jax.default_backend() == "cpu" and not chosen:
        logger.warning(
            "This machine has an NVIDIA driver, but JAX runs on the CPU; "
            'to use the GPU, pip install "jax[cuda13]" (or cuda12)'
        )
