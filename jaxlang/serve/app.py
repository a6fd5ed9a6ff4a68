"""The WSGI application."""

import os
from typing import Any

import flask
from werkzeug.exceptions import HTTPException

from jaxlang.errors import JaxlangError
from jaxlang.serve.background import Background
from jaxlang.serve.batching import ClientGone
from jaxlang.serve.endpoints import ENDPOINTS, MAX_BODY
from jaxlang.serve.guards import check_host, check_origin
from jaxlang.serve.models import LoadError, ModelStore
from jaxlang.serve.openapi import describe_api
from jaxlang.serve.requests import read_request

TOO_LARGE = f"the body is over the limit of {MAX_BODY:,} bytes"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:",
    "X-Content-Type-Options": "nosniff",
}
_LONGEST_MESSAGE = 500
_SHORT_BODY, _SHORT_SECONDS = 32_000, 0.4


def create_app(
    *models: str | os.PathLike[str], bert: str | os.PathLike[str] | None = None
) -> flask.Flask:
    """Builds the WSGI application.

    Args:
        *models: Run folders, model files, or the names of shipped models. The first word model and
            the first Chinese model are the defaults; the shipped ones stand in for a missing kind.
        bert: A folder with a BERT checkpoint, for the one that the model "large" downloads.

    Returns:
        A Flask app, which loads each model when a request first needs it.

    Raises:
        JaxlangError: A model cannot be read, or two of one kind have the same name.

    >>> create_app().test_client().post("/detect", json={"text": "schön"}).json["language"]
    'de'
    """
    app, store, background = flask.Flask(__name__), ModelStore(models, bert), Background()
    app.config.update(LOOPBACK_NAMES=None, TRUSTED_ORIGINS=[])
    app.before_request(check_host)
    app.before_request(check_origin)
    # One byte more, since a body of undeclared length is cut off there without an error.
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY + 1
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]

    @app.post(f"/<any({','.join(ENDPOINTS)}):name>")
    def answer(name: str) -> flask.Response:
        if len(body := flask.request.get_data()) > MAX_BODY:
            flask.abort(413)
        gone = flask.request.environ.get("waitress.client_disconnected", bool)
        # A long body is not even parsed here.
        request = read_request(name, body) if len(body) <= _SHORT_BODY else None
        if request and store.seconds(request) <= _SHORT_SECONDS:
            reply = store.answer(request, gone)
        elif isinstance(reply := background.run((store.arguments, name, body), gone), Exception):
            raise reply
        return flask.Response(reply, mimetype="application/json")

    @app.get("/")
    def page() -> flask.Response:
        return app.send_static_file("index.html")

    @app.get("/health")
    def health() -> dict[str, Any]:
        return {"status": "ok", "models": [model.status() for model in store.models]}

    @app.get("/openapi.json")
    def openapi() -> dict[str, Any]:
        return describe_api(flask.request.script_root)

    @app.errorhandler(JaxlangError)
    def refuse(error: JaxlangError) -> Any:
        return {"error": str(error)[:_LONGEST_MESSAGE]}, 400

    @app.errorhandler(LoadError)
    def apologise(error: LoadError) -> Any:
        return {"error": str(error)}, 500

    @app.errorhandler(ClientGone)
    def drop(_: ClientGone) -> Any:
        return {"error": "the client closed the connection"}, 499

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> Any:
        allowed = [header for header in error.get_headers() if header[0] == "Allow"]
        return {"error": TOO_LARGE if error.code == 413 else error.description}, error.code, allowed

    @app.after_request
    def secure(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    return app
