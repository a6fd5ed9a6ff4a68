"""Keeping other sites' pages from using a server on the visitor's machine."""

import ipaddress
from urllib.parse import urlsplit

import flask


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def check_host() -> None:
    """A site can point a name of its own at this machine, and its pages are then of our origin.

    Flask's TRUSTED_HOSTS would do, but cannot hold an IPv6 address.
    """
    if (names := flask.current_app.config["LOOPBACK_NAMES"]) is None:
        return
    try:
        name = urlsplit(f"//{flask.request.host}").hostname or ""
    except ValueError:
        name = ""
    if name not in names and not is_loopback(name):
        flask.abort(400, "this server answers only to localhost and to its address")


def check_origin() -> None:
    """A browser hides our answer from a foreign page, but sends its POST all the same."""
    request = flask.request
    if request.method != "POST" or request.origin is None:
        return
    if not (
        request.origin.partition("://")[2] == request.host
        # Behind a proxy that rewrites the host. A foreign page can set neither header. Browsers
        # send the first only over HTTPS, so our own page sends the second.
        or request.headers.get("Sec-Fetch-Site") == "same-origin"
        or "X-Jaxlang-Page" in request.headers
        or request.origin in flask.current_app.config["TRUSTED_ORIGINS"]
    ):
        flask.abort(403, "this server does not take requests from other sites' pages")
