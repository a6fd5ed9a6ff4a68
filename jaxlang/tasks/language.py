"""Naming the label of one word."""

from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int, PRNGKeyArray
from scipy.special import log_softmax

from jaxlang.config import Config
from jaxlang.data.order import shuffled
from jaxlang.data.tables import read_labelled
from jaxlang.data.text import normalise_word
from jaxlang.data.vocabulary import END, PAD, START, Vocabulary
from jaxlang.data.words.datasets import WordSplits, load_words
from jaxlang.data.words.wordlists import number_strings
from jaxlang.errors import JaxlangError
from jaxlang.models.inference import classify, compile_predictor, in_batches, rate
from jaxlang.ops.random import chance, fold_in
from jaxlang.reports.metrics import classification_report
from jaxlang.training.task import Task
from jaxlang.weights import ModelFile


def delete_characters(
    tokens: Int[Array, "batch time"], rate: float, key: PRNGKeyArray
) -> Int[Array, "batch time"]:
    """Drop each letter with probability `rate` and close the gaps. No word loses every letter."""
    letters = (tokens != PAD) & (tokens != START) & (tokens != END)
    deleted = letters & chance(key, rate, tokens.shape)
    deleted &= (letters & ~deleted).any(1, keepdims=True)
    order = jnp.argsort(deleted, axis=1, stable=True)
    return jnp.take_along_axis(jnp.where(deleted, PAD, tokens), order, axis=1)


def _by_label(weights: dict[str, float], labels: tuple[str, ...]) -> np.ndarray:
    if unknown := sorted(weights.keys() - set(labels)):
        raise JaxlangError(
            f"a weight is given for {unknown[0]!r}, which is not a label in the data"
        )
    return np.array([weights.get(label, 1.0) for label in labels], np.float32)


class LanguageTask(Task):
    unit = "words"

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        data = config.data
        self.splits = self.load_splits()
        self.labels, self.fingerprint = self.splits.labels, self.splits.fingerprint()
        words, labels = self.splits.train
        self.vocabulary = Vocabulary.from_words(words, data.min_count)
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
        rows = [self._epoch_rows(seed, epoch)[positions] for epoch, positions in parts]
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
        logits = _logits(model, self.vocabulary, self.config, words)
        losses = -log_softmax(logits, axis=1)[np.arange(len(labels)), labels]
        return {
            "loss": float(losses.mean()),
            "accuracy": float((logits.argmax(1) == labels).mean()),
        }

    def score(self, metrics: dict[str, float]) -> float:
        return metrics["accuracy"]

    def evaluate_held_out(self, model: Any) -> dict[str, Any]:
        words, labels = self.splits.test
        guesses = _logits(model, self.vocabulary, self.config, words).argmax(1)
        return classification_report(words, labels, guesses, self.labels)

    def prediction_rate(self, model: Any) -> float:
        words = self.splits.test.words
        tokens = self.vocabulary.encode_words(words, self.config.data.max_length)
        return rate(partial(in_batches, compile_predictor(classify, model), tokens[:4096]))

    @classmethod
    def guess(cls, model: Any, file: ModelFile, texts: list[str]) -> list[str]:
        words = [normalise_word(text, file.config.data.strip_accents) for text in texts]
        logits = _logits(model, file.vocabulary, file.config, words)
        return [file.labels[best] for best in logits.argmax(1)]

    @classmethod
    def evaluate_file(
        cls, model: Any, file: ModelFile, path: Path, encoding: str
    ) -> dict[str, Any]:
        rows = read_labelled(path, encoding)
        spelling = {label.casefold(): label for label in file.labels}
        truth = [spelling.get(row.label.casefold(), row.label) for row in rows]
        if set(truth).isdisjoint(file.labels):
            raise JaxlangError(
                f"{path}: none of its labels (such as {truth[0]!r}) is one of the model's "
                f"(such as {file.labels[0]!r})"
            )
        texts = [row.text for row in rows]
        guesses = cls.guess(model, file, texts)
        # Rows with a label that the model lacks stay in, as misses.
        names = list(dict.fromkeys([*file.labels, *truth, *guesses]))
        numbered = np.split(number_strings([*names, *truth, *guesses])[len(names) :], 2)
        return classification_report(texts, numbered[0], numbered[1], names)


def _logits(model: Any, vocabulary: Vocabulary, config: Config, words: list[str]) -> np.ndarray:
    tokens = vocabulary.encode_words(words, config.data.max_length)
    return in_batches(compile_predictor(classify, model), tokens)
