"""The models over HTTP. This needs the `serve` extra."""

from jaxlang.extras import require_extra

require_extra("serve", "flask", "jsonschema", "waitress")

from jaxlang.serve.app import create_app  # noqa: E402

__all__ = ["create_app"]
