"""Jobs that prepare side by side, each in its own process, and are then timed one at a time.

Compiling takes most of a benchmark's time and can share the machine. Timing cannot.
"""

import multiprocessing
import os
import time
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from multiprocessing.connection import Connection, wait
from pkgutil import resolve_name
from typing import Any, NamedTuple

Result = dict[str, Any]
Measure = Callable[[], Result]


class Job(NamedTuple):
    """`prepare`, as "module:function", takes `arguments` and returns a `Measure`."""

    name: str
    prepare: str
    arguments: tuple[Any, ...]
    environment: Mapping[str, str] = {}


def _work(job: Job, pipe: Connection) -> None:
    os.environ.update(job.environment)
    try:
        measure = resolve_name(job.prepare)(*job.arguments)
        pipe.send(None)
        pipe.recv()
        pipe.send(measure())
    except Exception as error:
        reason = f"{type(error).__name__}: {error}".strip().splitlines()[0][:200]
        pipe.send({"error": reason, "traceback": traceback.format_exc()})


class _Worker:
    def __init__(self, job: Job, context: Any, limit: float) -> None:
        self.job, self.limit, self.deadline = job, limit, time.monotonic() + limit
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(job, theirs))
        # The C library reads its settings before any of the job's code runs.
        before = os.environ.copy()
        os.environ.update(job.environment)
        self.process.start()
        os.environ.clear()
        os.environ.update(before)
        theirs.close()

    def receive(self) -> Result | None:
        """None once the job is prepared. A result or an error ends the process."""
        try:
            arrived = self.pipe.poll(max(self.deadline - time.monotonic(), 0))
            result = self.pipe.recv() if arrived else {"error": f"no result in {self.limit:.0f} s"}
        except EOFError:
            self.process.join()
            result = {"error": f"crashed with status {self.process.exitcode}"}
        if result is not None:
            self.stop()
        return result

    def measure(self) -> Result:
        self.deadline = time.monotonic() + self.limit
        self.pipe.send(None)
        return self.receive()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()


def run_wave(
    jobs: Sequence[Job], at_once: int, limit: float, preload: Sequence[str] = ()
) -> Iterator[tuple[Job, Result]]:
    """Each job with its result. One that fails, crashes or passes `limit` seconds has "error".

    The modules in `preload` are imported once for all jobs, and count in each one's memory.
    """
    context = multiprocessing.get_context("forkserver" if preload else "spawn")
    context.set_forkserver_preload(list(preload))
    waiting, preparing, prepared = list(jobs), [], []
    try:
        while waiting or preparing:
            while waiting and len(preparing) < at_once:
                preparing.append(_Worker(waiting.pop(0), context, limit))
            oldest = preparing[0]
            ready = wait([w.pipe for w in preparing], max(oldest.deadline - time.monotonic(), 0))
            for worker in [w for w in preparing if w.pipe in ready] or [oldest]:
                preparing.remove(worker)
                if failure := worker.receive():
                    yield worker.job, failure
                else:
                    prepared.append(worker)
        for worker in prepared:
            yield worker.job, worker.measure()
    finally:
        for worker in preparing + prepared:
            worker.stop()
