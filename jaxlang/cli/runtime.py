"""Process-wide settings, which a command may choose and a library may not."""

import atexit
import gc
import logging
import os
import shutil

from jaxlang.cache import cache_folder

logger = logging.getLogger(__name__)


def cache_compilations() -> None:
    """Through the environment, which JAX reads when it is imported, if it ever is."""
    try:
        os.environ.setdefault("JAX_COMPILATION_CACHE_DIR", str(cache_folder("compiled")))
        os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")
    except OSError as error:
        logger.warning("Compiling without a cache: %s", error)


def collect_less_garbage() -> None:
    """Importing JAX makes many lasting objects, which Python would sweep again and again."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def set_up_jax() -> None:
    cache_compilations()
    import jax

    chosen = jax.config.values["jax_platforms"]
    if shutil.which("nvidia-smi") and jax.default_backend() == "cpu" and not chosen:
        logger.warning(
            "This machine has an NVIDIA driver, but JAX runs on the CPU; "
            'to use the GPU, pip install "jax[cuda13]" (or cuda12)'
        )
