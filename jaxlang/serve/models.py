"""The models that a server offers. Each is loaded when it is first needed."""

import json
import os
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from jaxlang.chinese.api import CharPredictor
from jaxlang.detector.api import LanguageDetector
from jaxlang.errors import JaxlangError
from jaxlang.pretrained import SHIPPED, model_name, model_path
from jaxlang.serve.batching import Batcher
from jaxlang.serve.endpoints import ENDPOINTS
from jaxlang.serve.requests import Request
from jaxlang.weights import ModelFile

Sources = Sequence[str | os.PathLike[str]]
_KIND_OF_SHIPPED = {"detector": "words", "chinese": "chinese"}


class ServedModel:
    def __init__(self, name: str, kind: str, path: Path) -> None:
        self.name, self.kind, self.path, self.batcher = name, kind, path, Batcher()
        self._predictor: LanguageDetector | CharPredictor | None = None
        self._loading = threading.Lock()

    def predictor(self) -> LanguageDetector | CharPredictor:
        with self._loading:
            if self._predictor is None:
                kind = CharPredictor if self.kind == "chinese" else LanguageDetector
                try:
                    self._predictor = kind.load(self.path)
                except JaxlangError as error:  # Not the client's fault.
                    raise RuntimeError(f"cannot load {self.name}") from error
            return self._predictor

    def status(self) -> dict[str, object]:
        return {"name": self.name, "kind": self.kind, "loaded": self._predictor is not None}


class ModelStore:
    """The given models, and a shipped one for each kind that they leave out."""

    def __init__(self, sources: Sources) -> None:
        self.models: list[ServedModel] = []
        for path in map(model_path, sources):
            chinese = ModelFile.load(path).config.is_chinese
            served = ServedModel(
                model_name(path), "chinese" if chinese else "words", path.absolute()
            )
            if any((served.name, served.kind) == (m.name, m.kind) for m in self.models):
                raise JaxlangError(f"two models are called {served.name}; rename one")
            self.models.append(served)
        for name, kind in _KIND_OF_SHIPPED.items():
            if all(model.kind != kind for model in self.models):
                self.models.append(ServedModel(name, kind, SHIPPED[name]))
        # For the same store in another process, whatever its working folder.
        self.sources = tuple(model.path for model in self.models)

    def find(self, request: Request) -> ServedModel:
        kind, name = ENDPOINTS[request.endpoint].kind, request.model
        models = {model.name: model for model in self.models if model.kind == kind}
        if name is not None and name not in models:
            raise JaxlangError(f"unknown model {name!r}; this endpoint has {', '.join(models)}")
        return models[name or next(iter(models))]

    def seconds(self, request: Request) -> float:
        """A rough guess at how long the answer will take."""
        return ENDPOINTS[request.endpoint].seconds(request.texts, request.options)

    def answer(self, request: Request, gone: Callable[[], bool] = bool) -> bytes:
        """The body of the reply."""
        model, call = self.find(request), ENDPOINTS[request.endpoint].call
        results = model.batcher.run(
            (request.endpoint, json.dumps(request.options, sort_keys=True)),
            lambda texts: call(model.predictor(), texts, **request.options),
            request.texts,
            gone,
        )
        reply = {"results": results} if request.many else results[0]
        return f"{json.dumps(reply, ensure_ascii=False, separators=(',', ':'))}\n".encode()
