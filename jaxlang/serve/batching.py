"""Letting concurrent requests share calls to a model."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

Predict = Callable[[list[str]], list[Any]]
# One runs Python while the other waits for XLA. More would only shrink the batches, and each
# keeps a malloc arena of its own.
WORKERS = 2


class ClientGone(Exception):
    """Nobody is waiting for the answer any more."""


class _Job(NamedTuple):
    key: Hashable
    predict: Predict
    texts: list[str]
    gone: Callable[[], bool]
    answer: Future[list[Any]]


class Batcher:
    """Runs a few calls at a time. The jobs that arrive during them form the next.

    A lone request therefore never waits for a batch to fill. The threads start with the first
    jobs, after a WSGI server has forked.
    """

    def __init__(self) -> None:
        self._lock, self._workers = threading.Lock(), ThreadPoolExecutor(WORKERS)
        self._waiting: list[_Job] = []

    def run(
        self, key: Hashable, predict: Predict, texts: list[str], gone: Callable[[], bool] = bool
    ) -> list[Any]:
        """`predict(texts)`, or ClientGone if `gone()` when its turn comes.

        Jobs with equal keys must have the same `predict`.
        """
        job = _Job(key, predict, texts, gone, Future())
        with self._lock:
            self._waiting.append(job)
        self._workers.submit(self._answer_all_like, job)
        return job.answer.result()

    def _answer_all_like(self, job: _Job) -> None:
        with self._lock:
            if all(other is not job for other in self._waiting):
                return
            batch = [other for other in self._waiting if other.key == job.key]
            self._waiting = [other for other in self._waiting if other.key != job.key]
        wanted = []
        for other in batch:
            if other.gone():
                other.answer.set_exception(ClientGone())
            else:
                wanted.append(other)
        if wanted:
            _answer(wanted)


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
