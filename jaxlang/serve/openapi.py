"""The server's description of itself."""

from importlib import metadata
from typing import Any

from jaxlang.serve.endpoints import ENDPOINTS, MAX_BODY, TEXT, Endpoint, Schema, list_of, record

_MODEL = record(name=TEXT, kind={"enum": ["words", "chinese"]}, loaded={"type": "boolean"})
_MODEL["properties"]["progress"] = record(
    stage=TEXT, done={"type": "integer"}, total={"type": "integer"}
) | {"description": "Only while the large model loads."}


def _body(description: str, schema: Schema) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


def _operation(name: str, endpoint: Endpoint) -> dict[str, Any]:
    request = endpoint.request() | {"oneOf": [{"required": ["text"]}, {"required": ["texts"]}]}
    answer = {"oneOf": [endpoint.result, record(results=list_of(endpoint.result))]}
    return {
        "operationId": name,
        "summary": endpoint.summary,
        "requestBody": _body("One text, or many", request) | {"required": True},
        "responses": {
            "200": _body("The result for `text`, or the `results` for `texts`", answer),
            "400": _body("The request is at fault", record(error=TEXT)),
            "403": _body("The request comes from another site's page", record(error=TEXT)),
            "413": _body(f"The body is over {MAX_BODY:,} bytes", record(error=TEXT)),
            "500": _body("The server failed, or cannot load the model", record(error=TEXT)),
        },
    }


def describe_api(root: str) -> dict[str, Any]:
    health = _body("The server is up", record(status={"const": "ok"}, models=list_of(_MODEL)))
    return {
        "openapi": "3.1.0",
        "info": {"title": "jaxlang", "version": metadata.version("jaxlang")},
        "servers": [{"url": root or "/"}],
        "paths": {
            **{f"/{name}": {"post": _operation(name, e)} for name, e in ENDPOINTS.items()},
            "/health": {"get": {"operationId": "health", "responses": {"200": health}}},
        },
    }
