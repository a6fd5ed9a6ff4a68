"""Process-wide JAX settings, which a command may choose and a library may not."""

import logging
import shutil

import jax

from jaxlang.cache import cache_folder

logger = logging.getLogger(__name__)


def set_up_jax() -> None:
    if jax.config.values["jax_compilation_cache_dir"] is None:
        try:
            jax.config.update("jax_compilation_cache_dir", str(cache_folder("compiled")))
            jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)
        except OSError as error:
            logger.warning("Compiling without a cache: %s", error)
    if (
        shutil.which("nvidia-smi")
        and jax.default_backend() == "cpu"
        and not jax.config.values["jax_platforms"]
    ):
        logger.warning(
            "This machine has an NVIDIA driver, but JAX runs on the CPU; "
            'to use the GPU, pip install "jax[cuda13]" (or cuda12)'
        )
