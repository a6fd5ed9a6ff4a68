"""The models that a server offers. Each is loaded when it is first needed."""

import json
import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from jaxlang import progress
from jaxlang.chinese.api import LARGE, CharPredictor
from jaxlang.chinese.bert_checkpoint import DEFAULT_BERT, Checkpoint
from jaxlang.detector.api import LanguageDetector
from jaxlang.errors import JaxlangError
from jaxlang.pretrained import SHIPPED, model_name, model_path
from jaxlang.serve.batching import Batcher
from jaxlang.serve.endpoints import ENDPOINTS
from jaxlang.serve.requests import Request
from jaxlang.weights import ModelFile

logger = logging.getLogger(__name__)

Source = str | os.PathLike[str]
Predictor = LanguageDetector | CharPredictor


class LoadError(Exception):
    """Not the client's fault. The message is safe to show it."""


class ServedModel:
    def __init__(self, name: str, kind: str, source: Source) -> None:
        self.name, self.kind, self.source, self.batcher = name, kind, source, Batcher()
        self._predictor: Predictor | None = None
        self._loading = threading.Lock()

    def _load(self) -> Predictor:
        return (CharPredictor if self.kind == "chinese" else LanguageDetector).load(self.source)

    def predictor(self) -> Predictor:
        with self._loading:
            if self._predictor is None:
                try:
                    self._predictor = self._load()
                except JaxlangError as error:
                    logger.error("%s", error)  # It may name files on the server.
                    raise LoadError(
                        f"the server cannot load the model {self.name!r}; its log says why"
                    ) from error
            return self._predictor

    def status(self) -> dict[str, object]:
        return {"name": self.name, "kind": self.kind, "loaded": self._predictor is not None}


class LargeModel(ServedModel):
    """Its download may take minutes, so its status says how far it has come."""

    def __init__(self, bert: Source | None) -> None:
        super().__init__(LARGE, "chinese", LARGE)
        self._bert = bert
        self._progress: progress.Progress | None = None

    @contextmanager
    def _noting_progress(self) -> Iterator[None]:
        level, wanted = progress.logger.level, progress.logger.isEnabledFor(logging.DEBUG)

        def note(record: logging.LogRecord) -> bool:
            self._progress = vars(record)["progress"]
            return wanted  # The application's handlers see no more than they would have.

        progress.logger.addFilter(note)
        progress.logger.setLevel(logging.DEBUG)
        try:
            yield
        finally:
            progress.logger.setLevel(level)
            progress.logger.removeFilter(note)
            self._progress = None

    def _load(self) -> Predictor:
        with self._noting_progress():
            predictor = CharPredictor.load(LARGE, self._bert)
            predictor.fill("_")  # BERT is read when it is first used.
        return predictor

    def status(self) -> dict[str, object]:
        if (now := self._progress) is None:
            return super().status()
        fields = {"stage": now.stage, "done": now.done, "total": now.total}
        return super().status() | {"progress": fields}


def _from_file(path: Path) -> ServedModel:
    kind = "chinese" if ModelFile.load(path).config.is_chinese else "words"
    return ServedModel(model_name(path), kind, path.absolute())


class ModelStore:
    """The given models, and the shipped ones of each kind that they leave out."""

    def __init__(self, sources: Sequence[Source], bert: Source | None = None) -> None:
        if bert not in (None, DEFAULT_BERT):
            bert = Checkpoint(Path(bert).expanduser().absolute()).folder
        self.models: list[ServedModel] = []
        for source in sources:
            served = LargeModel(bert) if source == LARGE else _from_file(model_path(source))
            if any((served.name, served.kind) == (m.name, m.kind) for m in self.models):
                raise JaxlangError(f"two models are called {served.name}; rename one")
            self.models.append(served)
        kinds = {model.kind for model in self.models}
        if "words" not in kinds:
            self.models.append(ServedModel("detector", "words", SHIPPED["detector"]))
        if "chinese" not in kinds:
            self.models += [ServedModel("chinese", "chinese", SHIPPED["chinese"]), LargeModel(bert)]
        elif bert and LARGE not in sources:
            raise JaxlangError(f"the bert option is for the model {LARGE}, so name that too")
        # For the same store in another process, whatever its working folder.
        self.arguments = tuple(model.source for model in self.models), bert

    def find(self, request: Request) -> ServedModel:
        kind, name = ENDPOINTS[request.endpoint].kind, request.model
        models = {model.name: model for model in self.models if model.kind == kind}
        if name is not None and name not in models:
            raise JaxlangError(f"unknown model {name!r}; this endpoint has {', '.join(models)}")
        return models[name or next(iter(models))]

    def seconds(self, request: Request) -> float:
        """A rough guess at how long the answer will take."""
        endpoint = ENDPOINTS[request.endpoint]
        factor = endpoint.large_factor if isinstance(self.find(request), LargeModel) else 1
        return factor * endpoint.seconds(request.texts, request.options)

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
