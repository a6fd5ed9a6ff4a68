import json
import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

from jaxlang import CharPredictor, JaxlangError
from jaxlang.progress import report_progress
from jaxlang.serve import create_app
from jaxlang.serve.models import ModelStore
from jaxlang.serve.requests import read_request

ASK = {"text": "他很高心。", "model": "large"}


def test_the_large_model_tells_its_progress_and_can_be_tried_again(monkeypatch, caplog):
    small, app = CharPredictor.load(), create_app()
    halfway, go_on, faults = threading.Event(), threading.Event(), ["no network at /srv/secret"]

    def load(source, bert):
        assert (source, bert) == ("large", None)
        if faults:
            raise JaxlangError(faults.pop())
        report_progress("Downloading BERT", 1, 2)
        halfway.set()
        go_on.wait(60)
        return small

    def status():
        get = app.test_client().get
        (described,) = get("/openapi.json").json["paths"]["/health"]["get"]["responses"].values()
        health = get("/health").json
        jsonschema.validate(health, described["content"]["application/json"]["schema"])
        return health["models"][-1]

    monkeypatch.setattr(CharPredictor, "load", load)
    failure = app.test_client().post("/check", json=ASK)
    assert failure.status_code == 500
    assert failure.json == {"error": "the server cannot load the model 'large'; its log says why"}
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(app.test_client().post, "/check", json=ASK)
        assert halfway.wait(60)
        during = status()
        go_on.set()
    assert during["progress"] == {"stage": "Downloading BERT", "done": 1, "total": 2}
    assert reply.result().json["corrected"] == "他很高兴。"
    assert status() == {"name": "large", "kind": "chinese", "loaded": True}
    assert [
        (r.levelno, r.message) for r in caplog.records if r.name.startswith("jaxlang.serve")
    ] == [(logging.ERROR, "no network at /srv/secret")]


def test_a_child_process_gets_the_same_models():
    store = ModelStore(["large", "chinese"])
    names = [model.name for model in ModelStore(*store.arguments).models]
    assert names == ["large", "chinese", "detector"]
    large, small = (
        store.seconds(read_request("check", json.dumps(ASK | {"model": name}).encode()))
        for name in names[:2]
    )
    assert large > small


def test_a_wrong_bert_folder_is_refused_at_the_start(tmp_path):
    with pytest.raises(JaxlangError, match="not a BERT checkpoint"):
        create_app(bert=tmp_path)
