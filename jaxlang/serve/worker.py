"""A child process that answers long requests. Jobs and replies are pickles on standard streams."""

import os
import pickle
import signal
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import IO, Any

from jaxlang.errors import JaxlangError
from jaxlang.serve.models import LoadError, ModelStore
from jaxlang.serve.requests import read_request

_store = cache(ModelStore)


def _answer(replies: IO[bytes], store: tuple[Any, ...], endpoint: str, body: bytes) -> None:
    reply: bytes | Exception
    try:
        reply = _store(*store).answer(read_request(endpoint, body))
    except JaxlangError as error:
        reply = JaxlangError(str(error))
    except LoadError as error:
        reply = error
    except Exception:
        reply = RuntimeError(traceback.format_exc())
    pickle.dump(reply, replies)
    replies.flush()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # A stray print would garble a reply.
    thread = ThreadPoolExecutor(1)
    try:
        while True:
            thread.submit(_answer, replies, *pickle.load(sys.stdin.buffer))
    except (EOFError, pickle.UnpicklingError):
        os._exit(0)  # The server has ended, so a job in progress is not worth finishing.


if __name__ == "__main__":
    main()
