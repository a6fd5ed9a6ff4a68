import threading

import pytest

from jaxlang.serve import create_app
from jaxlang.serve.server import make_server


@pytest.fixture(scope="session")
def port():
    server = make_server(create_app(), "127.0.0.1", 0)
    threading.Thread(target=server.run, daemon=True).start()
    return int(server.effective_port)
