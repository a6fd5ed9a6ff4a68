import http.client
import json
import subprocess
import time
from pathlib import Path

import pytest

from jaxlang.serve import create_app
from jaxlang.serve.background import Background
from jaxlang.serve.batching import Batcher, ClientGone

RUN = Path(__file__).parents[1] / "fixtures/format_1/run"


@pytest.fixture
def children(monkeypatch):
    started, start = [], subprocess.Popen

    def record(command, **options):
        process = start(command, **options)
        started.extend([process] * ("jaxlang.serve.worker" in command))
        return process

    monkeypatch.setattr(subprocess, "Popen", record)
    yield started
    for process in started:
        process.kill()


def test_a_long_request_gets_the_same_reply_from_a_child(children, monkeypatch, tmp_path):
    monkeypatch.chdir(RUN.parent)
    client = create_app("run").test_client()
    monkeypatch.chdir(tmp_path)
    for fields in ({"texts": ["abba", "schön"]}, {"text": "a", "languages": ["xx"]}, {"text": 5}):
        short, long = (
            client.post("/detect", data=json.dumps(fields) + padding)
            for padding in ("", " " * 40_000)
        )
        assert (long.status, long.data, long.mimetype) == (short.status, short.data, short.mimetype)
    (child,) = children
    child.stdin.close()  # As when the server ends.
    assert child.wait(60) == 0
    assert client.post("/detect", data=b"{}" + b" " * 40_000).status_code == 400
    assert len(children) == 2


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("/check", {"text": "他很高心。" * 30_000}),
        ("/fill", {"text": "他__心。" * 100}),
        ("/complete", {"texts": [""] * 100, "pinyin": "wo" * 150}),
    ],
    ids=["check", "fill", "complete"],
)
def test_a_short_request_passes_a_long_one_which_ends_with_its_client(
    serve, children, path, fields
):
    port = serve("127.0.0.1")
    long, short = (http.client.HTTPConnection("127.0.0.1", port) for _ in range(2))
    long.request("POST", path, json.dumps(fields))
    deadline = time.monotonic() + 60
    while not children and time.monotonic() < deadline:
        time.sleep(0.01)
    (child,) = children
    short.request("POST", path, json.dumps({"texts": []}))
    assert json.load(short.getresponse()) == {"results": []}
    assert child.poll() is None
    long.close()
    assert child.wait(60) != 0


def test_work_for_a_client_that_has_gone_never_starts(children):
    calls = []
    with pytest.raises(ClientGone):
        Batcher().run(0, calls.append, ["a"], gone=lambda: True)
    with pytest.raises(ClientGone):
        Background().run("job", gone=lambda: True)
    assert calls == children == []
