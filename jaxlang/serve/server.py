"""The app under waitress."""

import json
import logging
import socket
from typing import Any

import flask
import waitress
import waitress.channel
import waitress.task

from jaxlang.errors import JaxlangError
from jaxlang.serve.app import TOO_LARGE
from jaxlang.serve.endpoints import MAX_BODY
from jaxlang.serve.guards import is_loopback

_THREADS = 64  # Most of them only wait for their batch.
# Up to here a body is read and then refused, since many clients miss an answer that comes earlier.
_MOST_READ = 32 * MAX_BODY


class _JsonErrorTask(waitress.task.ErrorTask):
    def execute(self) -> None:
        error = self.request.error
        body = json.dumps({"error": TOO_LARGE if error.code == 413 else error.reason}).encode()
        self.status, self.content_length = f"{error.code} {error.reason}", len(body)
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.write(body)


class _Channel(waitress.channel.HTTPChannel):
    error_task_class = _JsonErrorTask


def make_server(app: flask.Flask, host: str, port: int) -> Any:
    """Listening, but not yet running. Port 0 is any free one."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise JaxlangError(f"cannot listen on {host}:{port} ({error})") from error
    if is_loopback(listener.getsockname()[0]):
        app.config["LOOPBACK_NAMES"] = {host.lower(), "localhost"}
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    limits = {"threads": _THREADS, "connection_limit": 512, "max_request_body_size": _MOST_READ}
    # Waitress sees a client leave only while it is reading ahead for that client's next request.
    server = waitress.create_server(app, sockets=[listener], channel_request_lookahead=1, **limits)
    server.channel_class = _Channel
    return server
