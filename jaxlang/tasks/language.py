"""Naming the label of a word or another short text."""

import dataclasses
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from jaxlang.config import Config
from jaxlang.data.order import shuffled
from jaxlang.data.tokeniser import Tokeniser
from jaxlang.data.vocabulary import END, NO_CHARACTERS, PAD, START, Vocabulary
from jaxlang.data.words.datasets import WordSplits, load_words, with_keep_chosen
from jaxlang.data.words.labelled import read_labelled
from jaxlang.data.words.wordlists import number_strings
from jaxlang.errors import JaxlangError
from jaxlang.models.inference import classify, compile_predictor, in_batches, rate
from jaxlang.models.text_classifier import TextClassifier
from jaxlang.ops.random import chance, fold_in
from jaxlang.reports.metrics import classification_report
from jaxlang.training.task import Task
from jaxlang.weights import ModelFile

UNKNOWN = "unknown"  # The prediction for a text in which the model knows no character.


def delete_characters(
    tokens: Int[Array, "batch time"], rate: float, key: PRNGKeyArray
) -> Int[Array, "batch time"]:
    """Drop each character with probability `rate` and close the gaps. No word loses them all."""
    characters = (tokens != PAD) & (tokens != START) & (tokens != END)
    deleted = characters & chance(key, rate, tokens.shape)
    deleted &= (characters & ~deleted).any(1, keepdims=True)
    order = jnp.argsort(deleted, axis=1, stable=True)
    return jnp.take_along_axis(jnp.where(deleted, PAD, tokens), order, axis=1)


def _by_label(weights: dict[str, float], labels: tuple[str, ...]) -> np.ndarray:
    if unknown := sorted(weights.keys() - set(labels)):
        raise JaxlangError(
            f"a weight is given for {unknown[0]!r}, which is not a label in the data"
        )
    return np.array([weights.get(label, 1.0) for label in labels], np.float32)


def _vocabulary(texts: list[str], min_count: int) -> Vocabulary:
    """However rare, a space gets a token: it shows that the model reads more than single words."""
    characters = Vocabulary.from_words(texts, min_count).characters
    add_space = " " not in characters and any(" " in text for text in texts)
    return Vocabulary(characters + " " * add_space)


def _losses_and_hits(model: Any, tokens: Array, labels: Array) -> tuple[Array, Array]:
    logits = classify(model, tokens).astype(jnp.float32)
    losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
    return losses, logits.argmax(1) == labels


def _predict(
    model: Any, tokeniser: Tokeniser, labels: tuple[str, ...], texts: list[str]
) -> list[str]:
    names = [*labels, UNKNOWN]
    batches = TextClassifier(model, tokeniser).scores(texts, np.arange(len(labels)))
    best = (np.where(scores[:, 0] > -np.inf, scores.argmax(1), -1) for scores in batches)
    return [names[i] for i in np.concatenate(list(best)).tolist()]


def _report(
    texts: list[str], truth: list[str], predicted: list[str], labels: tuple[str, ...]
) -> dict[str, Any]:
    # Rows with a label that the model lacks stay in, as misses.
    names = list(dict.fromkeys([*labels, *truth, *predicted]))
    numbered = np.split(number_strings([*names, *truth, *predicted])[len(names) :], 2)
    return classification_report(texts, numbered[0], numbered[1], names)


class LanguageTask(Task):
    unit = "words"

    def __init__(self, config: Config, known: Vocabulary = NO_CHARACTERS) -> None:
        super().__init__(config, known)
        self.splits = self.load_splits()
        length = config.data.max_length or self.splits.fitted_length
        data = dataclasses.replace(with_keep_chosen(config.data), max_length=length)
        self.config = dataclasses.replace(config, data=data)
        self.labels, self.fingerprint = self.splits.labels, self.splits.fingerprint()
        words, labels = self.splits.train
        self.vocabulary = known.extended(_vocabulary(words, data.min_count))
        self.device_data = (
            self.vocabulary.encode_words(words, data.max_length),
            labels.astype(np.int32),
        )
        self.loss_weights = _by_label(data.loss_weights, self.labels)
        weights = _by_label(data.sampling_weights, self.labels)[labels].astype(np.float64)
        own = (
            np.ones(len(words)) if self.splits.train_weights is None else self.splits.train_weights
        )
        weights *= own / np.bincount(labels, own)[labels] if data.balance_classes else own
        self._expected_visits = np.cumsum(weights * (len(weights) / weights.sum()))
        self._epoch_rows = lru_cache(16)(self._rows_of_epoch)

    def load_splits(self) -> WordSplits:
        return load_words(self.config.data)

    def _rows_of_epoch(self, seed: int, epoch: int) -> np.ndarray:
        """Systematic resampling: with equal weights, every row exactly once."""
        offset = np.random.default_rng([seed, epoch]).uniform(0.001, 0.999)
        return np.searchsorted(
            self._expected_visits, np.arange(len(self._expected_visits)) + offset
        )

    def draw(self, numbers: np.ndarray, seed: int) -> np.ndarray:
        size = len(self._expected_visits)
        epochs, starts = np.unique(numbers // size, return_index=True)
        parts = zip(epochs, np.split(shuffled(numbers, size, seed), starts[1:]), strict=True)
        rows = [self._epoch_rows(seed, int(epoch))[positions] for epoch, positions in parts]
        return np.concatenate(rows, dtype=np.int32)

    def loss(
        self, model: Any, device_data: Any, drawn: Array, key: PRNGKeyArray
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        tokens, labels = (array[drawn] for array in device_data)
        if self.config.data.delete_rate:
            tokens = delete_characters(tokens, self.config.data.delete_rate, fold_in(key, 1))
        logits = model(tokens, fold_in(key, 0)).astype(jnp.float32)
        targets = jax.nn.one_hot(labels, len(self.labels)) * self.loss_weights[None]
        loss = optax.softmax_cross_entropy(logits, targets).sum() / targets.sum()
        return loss, (logits.argmax(-1) == labels).mean(dtype=jnp.float32)

    def validate(self, model: Any) -> dict[str, float]:
        words, labels = self.splits.validation
        tokens = self.vocabulary.encode_words(words, self.config.data.max_length)
        predict = compile_predictor(_losses_and_hits, model)
        losses, hits = in_batches(predict, tokens, labels.astype(np.int32))
        return {"loss": float(losses.mean()), "accuracy": float(hits.mean())}

    def score(self, metrics: dict[str, float]) -> float:
        return metrics["accuracy"]

    def evaluate_held_out(self, model: Any) -> dict[str, Any]:
        words, labels = self.splits.test
        predicted = _predict(
            model, Tokeniser(self.vocabulary, self.config.data), self.labels, words
        )
        return _report(words, [self.labels[i] for i in labels], predicted, self.labels)

    def prediction_rate(self, model: Any) -> float:
        words = self.splits.test.words
        tokens = self.vocabulary.encode_words(words, self.config.data.max_length)
        return rate(partial(in_batches, compile_predictor(classify, model), tokens[:4096]))

    @classmethod
    def predict_labels(cls, model: Any, file: ModelFile, texts: list[str]) -> list[str]:
        return _predict(model, Tokeniser(file.vocabulary, file.config.data), file.labels, texts)

    @classmethod
    def evaluate_file(
        cls, model: Any, file: ModelFile, path: Path, encoding: str
    ) -> dict[str, Any]:
        data = file.config.data
        rows = read_labelled(path, encoding, data.text_column, data.label_column, file.labels)
        spelling = {label.casefold(): label for label in file.labels}
        truth = [spelling.get(row.label.casefold(), row.label) for row in rows]
        if set(truth).isdisjoint(file.labels):
            raise JaxlangError(
                f"{path}: none of its labels (such as {truth[0]!r}) is one of the model's "
                f"(such as {file.labels[0]!r})"
            )
        texts = [row.text for row in rows]
        return _report(texts, truth, cls.predict_labels(model, file, texts), file.labels)
