"""Process-wide settings, which a command may choose and a library may not."""

import atexit
import gc
import glob
import logging
import os
import re
import shutil
import warnings
from pathlib import Path
from typing import IO, Any

from jaxlang.cache import cache_folder
from jaxlang.cli.cluster import join_processes

logger = logging.getLogger(__name__)

_UNREADABLE_ENTRY = r"Error reading persistent compilation cache entry for '(.*?)'"


def discard_output(stream: IO[str]) -> None:
    """Point `stream`, whose reader has left, at nothing. Later writes and exit would fail too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _heal_on_warning(folder: Path) -> None:
    """JAX warns of a damaged entry and compiles again, but writes only where there is no file."""
    show = warnings.showwarning

    def heal_or_show(message: Warning | str, *rest: Any, **keywords: Any) -> None:
        if not (damaged := re.match(_UNREADABLE_ENTRY, str(message))):
            return show(message, *rest, **keywords)
        # The warning names the function and not the entry, so all of that function's entries go.
        for entry in folder.glob(f"{glob.escape(damaged[1])}-*"):
            entry.unlink(missing_ok=True)

    warnings.filterwarnings("always", _UNREADABLE_ENTRY)
    warnings.showwarning = heal_or_show


def cache_compilations() -> None:
    """Keep compiled programs on disk. JAX reads the environment if and when it is imported."""
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")
    if "JAX_COMPILATION_CACHE_DIR" in os.environ:
        return
    try:
        folder = cache_folder("compiled")
    except OSError as error:
        logger.warning("Compiling without a cache: %s", error)
    else:
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
        _heal_on_warning(folder)


def allocate_on_demand() -> None:
    """Stop JAX from taking 75% of a GPU's memory at first use, which only training gains from."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def set_up_prediction() -> None:
    """Prepare for a command that only runs a trained model. Call it before JAX is imported."""
    cache_compilations()
    allocate_on_demand()
    # Importing JAX makes many lasting objects, which Python would sweep again and again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def set_up_jax(
    coordinator: str | None = None, processes: int | None = None, process_id: int | None = None
) -> None:
    """Start JAX to train or evaluate, as one of several processes if any argument is given."""
    cache_compilations()
    import jax

    if (coordinator, processes, process_id) != (None, None, None):
        join_processes(coordinator, processes, process_id)
    chosen = jax.config.values["jax_platforms"]
    if shutil.which("nvidia-smi") and jax.default_backend() == "cpu" and not chosen:
        logger.warning(
            "This machine has an NVIDIA driver, but JAX runs on the CPU; "
            'to use the GPU, pip install "jax[cuda13]" (or cuda12)'
        )
