import http.client
import json
import logging
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jax
import jsonschema
import pytest

from jaxlang import CharPredictor, JaxlangError, LanguageDetector
from jaxlang.cli import main
from jaxlang.serve import create_app
from jaxlang.serve.batching import WORKERS, Batcher

RUN = Path(__file__).parents[1] / "fixtures/format_1/run"
GOOD = {
    "detect": {"text": "schön", "languages": ["de", "nl"], "priors": {"nl": 2}, "top_k": 2.0},
    "fill": {"text": "图_馆，__"},
    "complete": {"text": "今天天气", "pinyin": "zhenhao"},
    "check": {"text": "😀他很高心。", "protected": ["别的"]},
}


def call(port, path, body=None, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port)
    encoded = json.dumps(body).encode() if isinstance(body, dict) else body
    connection.request("GET" if body is None else "POST", path, encoded, headers)
    reply = connection.getresponse()
    return reply.status, json.loads(reply.read())


def assert_described(port, path, status, answer):
    (operation,) = call(port, "/openapi.json")[1]["paths"][path].values()
    schema = operation["responses"][str(status)]["content"]["application/json"]["schema"]
    jsonschema.validate(answer, schema)


@pytest.mark.parametrize("name", GOOD)
def test_one_text_and_many_get_what_the_description_says(port, name):
    options = {field: value for field, value in GOOD[name].items() if field != "text"}
    one = call(port, f"/{name}", GOOD[name])
    many = call(port, f"/{name}", {"texts": [GOOD[name]["text"], ""], **options})
    assert one == (200, many[1]["results"][0])
    assert call(port, f"/{name}", {"texts": []}) == (200, {"results": []})
    for reply in (one, many):
        assert_described(port, f"/{name}", *reply)
    assert_described(port, "/health", *call(port, "/health"))


def test_answers_are_the_librarys(port):
    typos = CharPredictor.load().check(GOOD["check"]["text"])
    expected = {"typos": [typo._asdict() for typo in typos], "corrected": "😀他很高兴。"}
    assert call(port, "/check", GOOD["check"])[1] == expected
    best = LanguageDetector.load().rank("papel", top_k=1)[0]._asdict()
    answer = call(port, "/detect", {"text": "papel", "top_k": 1, "min_confidence": 1})[1]
    assert answer == {"language": None, "candidates": [best]}


def test_check_takes_a_format_and_replacements_of_any_length(port):
    fields = {
        "text": "😀**帐号**的的电邮\n\n```\n帐号\n```",
        "format": "markdown",
        "replacements": {"帐号": "账号", "的的": "的", "电邮": "电子邮件"},
    }
    status, answer = call(port, "/check", fields)
    assert answer["corrected"] == "😀**账号**的电子邮件\n\n```\n帐号\n```"
    assert_described(port, "/check", status, answer)
    body = call(port, "/openapi.json")[1]["paths"]["/check"]["post"]["requestBody"]
    jsonschema.validate(fields, body["content"]["application/json"]["schema"])


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/detect", b'{"text": ', 400, "not valid JSON"),
        ("/detect", b'{"text": "\xff"}', 400, "not valid JSON"),
        ("/detect", b"[" * 100_000, 400, "not valid JSON"),
        ("/detect", b'["a"]', 400, "not of type 'object'"),
        ("/detect", b'{"text": "a", "priors": {"de": 1e999}}', 400, "not a finite number"),
        ("/detect", {"text": 5}, 400, "text: 5 is not of type 'string'"),
        ("/detect", {"texts": ["a", None]}, 400, "texts[1]"),
        ("/detect", {"text": "a", "top_k": True}, 400, "top_k"),
        ("/detect", {"text": "a", "langs": []}, 400, "'langs' was unexpected"),
        ("/detect", {"text": "a", "languages": ["xx"]}, 400, "xx"),
        ("/detect", {"text": "a", "model": "../x"}, 400, "unknown model"),
        ("/detect", {"texts": ["a"] * 10_001}, 400, "at most 10,000"),
        ("/check", {}, 400, "either text or texts"),
        ("/check", {"text": "", "format": "docx"}, 400, "format: 'docx' is not one of"),
        ("/check", {"text": "", "replacements": {"帐": 1}}, 400, "not of type 'string'"),
        ("/check", {"text": "", "replacements": {"": "账"}}, 400, "empty"),
        ("/check", {"text": "\ud800"}, 400, "lone surrogate"),
        ("/check", {"text": "x" * 1_000_000}, 413, "1,000,000 bytes"),
        ("/fill", {"text": "_" * 201}, 400, "200 blanks"),
        ("/complete", {"text": "", "pinyin": "😀"}, 400, "not pinyin"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_cause(port, path, body, status, cause):
    reply = call(port, path, body)
    assert reply[0] == status
    assert cause in reply[1]["error"]
    assert len(reply[1]["error"]) < 250
    assert_described(port, path, *reply)


def test_every_other_refusal_is_json_too(port):
    assert call(port, "/nowhere")[0] == 404
    assert call(port, "/detect")[0] == 405
    assert call(port, "/health", Host="elsewhere.test")[0] == 400
    assert call(port, "/check", iter([b" " * 600_000] * 2))[0] == 413
    status, answer = call(port, "/check", b"", **{"Content-Length": str(10**10)})
    assert (status, answer) == (413, {"error": "the body is over the limit of 1,000,000 bytes"})


def test_a_fault_of_the_servers_own_is_not_shown(monkeypatch):
    monkeypatch.setattr(LanguageDetector, "detect_and_rank", lambda *_, **__: {}["secret"])
    reply = create_app().test_client().post("/detect", json={"text": "a"})
    assert reply.status_code == 500
    assert "secret" not in reply.json["error"]


def test_a_users_run_loads_when_first_needed():
    client = create_app(RUN, "detector").test_client()
    assert not any(model["loaded"] for model in client.get("/health").json["models"])
    assert client.post("/detect", json={"text": "abba"}).json["language"] == "low"
    assert (
        client.post("/detect", json={"text": "und", "model": "detector"}).json["language"] == "de"
    )
    loaded = {model["name"]: model["loaded"] for model in client.get("/health").json["models"]}
    assert loaded == {"run": True, "detector": True, "chinese": False, "large": False}


def test_clients_together_get_what_each_gets_alone(port):
    text = "这个模型训连了三天，他跟我说他很高心，我们明天去图书馆看书。" * 3
    asks = [("/check", {"text": text[i : 3 * i + 9], "threshold": 0.01}) for i in range(24)]
    asks += [("/fill", {"text": f"{text[:i]}_{text[i + 1 :]}"}) for i in range(24)]
    asks += [("/complete", {"text": text[:i], "pinyin": p}) for i in range(8) for p in ("ta", "ii")]
    alone = [call(port, *ask) for ask in asks]
    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(lambda ask: call(port, *ask), asks)) == alone


def test_no_length_of_input_compiles_again(port, caplog):
    def ask_at(length):
        for name, body in GOOD.items():
            for text in (body["text"].replace("__", "") * length, "qzxvk" * length):
                assert call(port, f"/{name}", {"texts": [text] * (length % 5)})[0] == 200
        assert call(port, "/complete", {"text": "我" * length, "pinyin": "wo" * length})[0] == 200

    ask_at(1)
    jax.config.update("jax_log_compiles", True)
    try:
        with caplog.at_level(logging.WARNING):
            ask_at(3), ask_at(17)
    finally:
        jax.config.update("jax_log_compiles", False)
    assert "ompil" not in caplog.text


def test_waiting_jobs_share_a_call_and_a_bad_one_fails_alone():
    batcher, calls, release = Batcher(), [], threading.Event()

    def predict(texts):
        calls.append(sorted(texts))
        release.wait()
        if "bad" in texts:
            raise JaxlangError("bad")
        return [text.upper() for text in texts]

    with ThreadPoolExecutor(WORKERS + 3) as pool:
        for busy in range(WORKERS):
            first = pool.submit(batcher.run, 0, predict, ["a"])
            while len(calls) == busy:
                time.sleep(0.001)
        later = [pool.submit(batcher.run, 0, predict, t) for t in (["b", "c"], ["bad"], ["d"])]
        while len(batcher._waiting) < 3:
            time.sleep(0.001)
        release.set()
    assert calls[: WORKERS + 1] == [*[["a"]] * WORKERS, ["b", "bad", "c", "d"]]
    assert [job.result() for job in (first, later[0], later[2])] == [["A"], ["B", "C"], ["D"]]
    assert isinstance(later[1].exception(), JaxlangError)


def test_the_command_refuses_a_taken_port_and_a_missing_model(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", f"--port={taken.getsockname()[1]}"]) == 2
    assert main(["serve", "no/such/run"]) == 2
    first, second = capsys.readouterr().err.splitlines()
    assert "cannot listen on 127.0.0.1" in first
    assert "no such model file" in second
