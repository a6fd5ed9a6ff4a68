import threading

import pytest

from jaxlang.serve import create_app
from jaxlang.serve.server import make_server


@pytest.fixture(scope="session")
def serve():
    def start(host):
        server = make_server(create_app(), host, 0)
        threading.Thread(target=server.run, daemon=True).start()
        return int(server.effective_port)

    return start


@pytest.fixture(scope="session")
def port(serve):
    return serve("127.0.0.1")


@pytest.fixture(autouse=True)
def usual_priority(monkeypatch):
    """On a busy machine, a child process of low priority would hardly run."""
    monkeypatch.setattr("jaxlang.serve.background._NICENESS", 0)
