"""Long requests run in child processes of low priority.

A thread would share the interpreter's lock and XLA's queue with the short requests, and could not
be stopped when its client leaves. Nor can one text be cut into short jobs, since its result depends
on all of it.
"""

import os
import pickle
import queue
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from jaxlang.serve.batching import ClientGone

PROCESSES = 2  # So that one very long request does not hold up the other long ones.
_NICENESS = 10  # A tenth of a contested core. At 19, any other busy program would starve them.
_POLL_SECONDS = 0.1


class _Child:
    """One process that runs `jaxlang.serve.worker`, started on first use and after each kill."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def _start(self) -> subprocess.Popen[bytes]:
        # multiprocessing would run the user's main module again, or fork JAX's threads.
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "jaxlang.serve.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(sys.path), "XLA_PYTHON_CLIENT_PREALLOCATE": "false"},
        )
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + _NICENESS)
        return process

    def run(self, job: Any, gone: Callable[[], bool]) -> Any:
        if self._process is None or self._process.poll() is not None:
            self._process = self._start()
        with ThreadPoolExecutor(1) as thread:
            reply = thread.submit(_exchange, self._process, job)
            while not wait([reply], _POLL_SECONDS).done:
                if gone():
                    self._process.kill()
                    self._process.wait()
                    raise ClientGone
        return reply.result()


def _exchange(process: Any, job: Any) -> Any:
    pickle.dump(job, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


class Background:
    """Gives each job to a free child. The second starts only when the first is busy."""

    def __init__(self) -> None:
        self._free: queue.LifoQueue[_Child] = queue.LifoQueue()
        for _ in range(PROCESSES):
            self._free.put(_Child())

    def run(self, job: Any, gone: Callable[[], bool]) -> Any:
        """The worker's reply to `job`. Raises ClientGone, and drops the work, once `gone()`."""
        child = None
        while child is None:
            if gone():
                raise ClientGone
            with suppress(queue.Empty):
                child = self._free.get(timeout=_POLL_SECONDS)
        try:
            return child.run(job, gone)
        finally:
            self._free.put(child)
