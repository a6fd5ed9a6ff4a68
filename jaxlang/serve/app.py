"""The WSGI application."""

import json
import os
from typing import Any

import flask
from werkzeug.exceptions import HTTPException

from jaxlang.errors import JaxlangError
from jaxlang.serve.endpoints import ENDPOINTS, MAX_BODY
from jaxlang.serve.models import ModelStore
from jaxlang.serve.openapi import describe_api
from jaxlang.serve.requests import read_request

TOO_LARGE = f"the body is over the limit of {MAX_BODY:,} bytes"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:",
    "X-Content-Type-Options": "nosniff",
}
_LONGEST_MESSAGE = 500


def create_app(*models: str | os.PathLike[str]) -> flask.Flask:
    """Builds the WSGI application.

    Args:
        *models: Run folders, model files, or the names of shipped models. The first word model and
            the first Chinese model are the defaults; a shipped one stands in for a missing kind.

    Returns:
        A Flask app, which loads each model when a request first needs it.

    Raises:
        JaxlangError: A model cannot be read, or two of one kind have the same name.

    >>> create_app().test_client().post("/detect", json={"text": "schön"}).json["language"]
    'de'
    """
    app, store = flask.Flask(__name__), ModelStore(models)
    # One byte more, since a body of undeclared length is cut off there without an error.
    app.config["MAX_CONTENT_LENGTH"] = MAX_BODY + 1
    app.json.ensure_ascii = app.json.sort_keys = False  # type: ignore[attr-defined]

    @app.post(f"/<any({','.join(ENDPOINTS)}):name>")
    def answer(name: str) -> dict[str, Any]:
        if len(body := flask.request.get_data()) > MAX_BODY:
            flask.abort(413)
        endpoint, request = ENDPOINTS[name], read_request(name, body)
        model = store.find(endpoint.kind, request.model)
        results = model.batcher.run(
            (name, json.dumps(request.options, sort_keys=True)),
            lambda texts: endpoint.call(model.predictor(), texts, **request.options),
            request.texts,
        )
        return {"results": results} if request.many else results[0]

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

    @app.errorhandler(HTTPException)
    def fail(error: HTTPException) -> Any:
        allowed = [header for header in error.get_headers() if header[0] == "Allow"]
        return {"error": TOO_LARGE if error.code == 413 else error.description}, error.code, allowed

    @app.after_request
    def secure(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    return app
