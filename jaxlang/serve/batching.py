"""Letting concurrent requests share calls to a model."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, NamedTuple

Predict = Callable[[list[str]], list[Any]]


class _Job(NamedTuple):
    key: Hashable
    predict: Predict
    texts: list[str]
    answer: Future[list[Any]]


class Batcher:
    """Runs one call at a time. The jobs that arrive during a call form the next.

    A lone request therefore never waits for company. The requests' own threads take turns at the
    work, so there is no thread to lose when a WSGI server forks.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._waiting: list[_Job] = []
        self._busy = False

    def run(self, key: Hashable, predict: Predict, texts: list[str]) -> list[Any]:
        """`predict(texts)`. Jobs with equal keys must have the same `predict`."""
        job = _Job(key, predict, texts, Future())
        with self._changed:
            self._waiting.append(job)
        while batch := self._take_turn(job):
            try:
                _answer(batch)
            finally:
                with self._changed:
                    self._busy = False
                    self._changed.notify_all()
        return job.answer.result()

    def _take_turn(self, job: _Job) -> list[_Job]:
        """The oldest job and all like it, or nothing once `job` has its answer."""
        with self._changed:
            self._changed.wait_for(lambda: job.answer.done() or not self._busy)
            if job.answer.done():
                return []
            key, self._busy = self._waiting[0].key, True
            batch = [other for other in self._waiting if other.key == key]
            self._waiting = [other for other in self._waiting if other.key != key]
            return batch


def _answer(batch: list[_Job]) -> None:
    try:
        answers = iter(batch[0].predict([text for job in batch for text in job.texts]))
    except Exception as error:
        if len(batch) == 1:
            batch[0].answer.set_exception(error)
        else:
            # Only the request at fault should fail.
            for job in batch:
                _answer([job])
        return
    for job in batch:
        job.answer.set_result([next(answers) for _ in job.texts])
