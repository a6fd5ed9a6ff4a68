"""Predicting a Chinese character from both sides, or from the left."""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from jaxlang.config import Config
from jaxlang.data.corpus.encoded import Corpus, load_corpus, validation_passages
from jaxlang.data.corpus.sources import read_passages
from jaxlang.data.corpus.windows import Windows
from jaxlang.data.order import shuffled
from jaxlang.data.vocabulary import NO_CHARACTERS, SPECIAL_TOKENS, UNK, Vocabulary
from jaxlang.errors import JaxlangError
from jaxlang.models.inference import rate
from jaxlang.ops.random import chance, fold_in, row_seeds
from jaxlang.tasks.cloze_metrics import ScoredText
from jaxlang.training.task import Task
from jaxlang.weights import ModelFile

HELD_OUT_CHARACTERS = 20_000


class ClozeTask(Task):
    unit = "windows"

    def __init__(self, config: Config, known: Vocabulary = NO_CHARACTERS) -> None:
        data = dataclasses.replace(config.data, rules_version=config.data.rules)
        super().__init__(dataclasses.replace(config, data=data), known)
        self.corpus = self.load_corpus()
        self.vocabulary = self.corpus.vocabulary
        self.windows = Windows(
            self.corpus.bounds, data.window, data.stride, self.corpus.repeats(data.repeats)
        )
        passages = validation_passages(data) or list(self.corpus.held_out.values())
        if not passages:
            raise JaxlangError(
                f"{data.path}: every passage repeats part of another, so none can be held out; "
                "set data.validation_path"
            )
        self.validation_passages = passages
        self.validation = ScoredText(passages, self.vocabulary, data.window)
        validation_digest = hashlib.sha256("\n".join(passages).encode()).hexdigest()[:8]
        self.fingerprint = f"{self.corpus.fingerprint}-{validation_digest}"

    def load_corpus(self) -> Corpus:
        return load_corpus(self.config.data, known=self.known)

    def draw(self, numbers: np.ndarray, seed: int) -> np.ndarray:
        return self.windows.cut(self.corpus.tokens(), shuffled(numbers, len(self.windows), seed))

    def loss(
        self, model: Any, device_data: Any, drawn: Array, key: PRNGKeyArray
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        data, characters = self.config.data, drawn >= SPECIAL_TOKENS
        tokens = jnp.where(
            characters & chance(fold_in(key, 1), data.unknown_rate, drawn.shape), UNK, drawn
        )
        sees_right = ~chance(fold_in(key, 2), data.drop_right_rate, drawn.shape[:1])
        if model.every_position:
            return model.loss(tokens, None, drawn, sees_right, fold_in(key, 0))
        blanks = jnp.where(characters, row_seeds(fold_in(key, 3), drawn.shape), 0).argmax(1)
        targets = drawn[jnp.arange(len(drawn)), blanks]
        return model.loss(tokens, blanks, targets, sees_right, fold_in(key, 0))

    def validate(self, model: Any) -> dict[str, float]:
        scores = self.validation.summary(model, limit=self.config.data.validation_characters)
        perplexity = scores["perplexity"]
        return {
            "loss": float(np.log(perplexity)),
            "perplexity": perplexity,
            "accuracy": scores["top1"],
        }

    def score(self, metrics: dict[str, float]) -> float:
        return -metrics["perplexity"]

    def evaluate_held_out(self, model: Any) -> dict[str, Any]:
        return self.validation.report(model, HELD_OUT_CHARACTERS)

    def prediction_rate(self, model: Any) -> float:
        positions = self.validation.positions()[:1024]
        return rate(lambda: self.validation.scores(model, positions, left_only=False).rank)

    @classmethod
    def evaluate_file(
        cls, model: Any, file: ModelFile, path: Path, encoding: str
    ) -> dict[str, Any]:
        data = file.config.data
        passages = read_passages(path, encoding, data.column)
        return ScoredText(passages, file.vocabulary, data.window).report(model)
