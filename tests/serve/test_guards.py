import http.client

import pytest

from jaxlang import JaxlangError
from jaxlang.serve import create_app


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_a_loopback_server_answers_only_to_its_own_names(serve, address):
    try:
        port = serve(address)
    except JaxlangError:
        pytest.skip(f"this machine has no {address}")

    def status(**headers):
        connection = http.client.HTTPConnection(address, port)
        connection.request("GET", "/health", headers=headers)
        return connection.getresponse().status

    assert {status(), status(Host=f"LocalHost:{port}"), status(Host="[::1]")} == {200}
    foreign = ["elsewhere.test", "localhost.elsewhere.test", "127.0.0.1.test", "[::2]", "[:]", ""]
    assert {status(Host=name) for name in foreign} == {400}


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Origin": "http://localhost"}, 200),
        ({"Origin": "https://proxy.test", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Origin": "http://proxy.test", "X-Jaxlang-Page": "1"}, 200),
        ({"Origin": "https://friend.test", "Sec-Fetch-Site": "cross-site"}, 200),
        ({"Origin": "https://elsewhere.test"}, 403),
        ({"Origin": "http://localhost:3000", "Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://localhost.elsewhere.test"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_post_from_a_foreign_page_is_refused(headers, status):
    app = create_app()
    app.config["TRUSTED_ORIGINS"] = ["https://friend.test"]
    reply = app.test_client().post("/check", json={"texts": []}, headers=headers)
    assert (reply.status_code, "error" in reply.json) == (status, status == 403)
