"""JAX hangs in a process that was forked after it started, so that is made an error."""

import os
from functools import cache

from jaxlang.errors import JaxlangError

_first_user = cache(os.getpid)


def check_not_forked() -> None:
    """Call this before each use of JAX."""
    if _first_user() != os.getpid():
        raise JaxlangError(
            "this model runs in JAX, which cannot be used after a fork; start the workers with "
            'multiprocessing.get_context("spawn") or "forkserver"'
        )
