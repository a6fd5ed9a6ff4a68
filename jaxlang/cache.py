"""Where jaxlang keeps what it can rebuild."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """The folder `name` under `$JAXLANG_CACHE` or the user's cache, made private to the user."""
    folder = Path(os.environ.get("JAXLANG_CACHE") or platformdirs.user_cache_dir("jaxlang")) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
