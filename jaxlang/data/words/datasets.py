"""The word task's training, validation and test sets."""

import dataclasses
import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxlang.config import WordData
from jaxlang.config.data import WORD_LENGTH
from jaxlang.data.text import without_accents
from jaxlang.data.tokeniser import normalise
from jaxlang.data.words.labelled import read_labelled
from jaxlang.data.words.splits import assign_splits, lemma_groups
from jaxlang.data.words.wordlists import native_words, number_strings, occurrence_probability
from jaxlang.errors import JaxlangError

logger = logging.getLogger(__name__)

LONGEST_FITTED = 1_024


class Words(NamedTuple):
    """Normalised words, and for each the index of its label."""

    words: list[str]
    labels: np.ndarray

    def as_bytes(self) -> bytes:
        return "\n".join(self.words).encode() + self.labels.astype("<i4").tobytes()


class WordSplits(NamedTuple):
    labels: tuple[str, ...]
    train: Words
    validation: Words
    test: Words
    train_weights: np.ndarray | None = None  # How often to draw each word; None is equally.
    fitted_length: int = WORD_LENGTH  # What `max_length` is when it is automatic.

    @classmethod
    def of_rows(
        cls,
        names: tuple[str, ...],
        words: Sequence[str],
        labels: np.ndarray,
        parts: Sequence[np.ndarray],
    ) -> "WordSplits":
        """`parts` holds each split's rows in `words` and `labels`."""
        train, validation, test = (
            Words([words[i] for i in part.tolist()], labels[part]) for part in parts
        )
        return cls(names, train, validation, test)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr(self.labels).encode())
        for split in (self.train, self.validation, self.test):
            digest.update(split.as_bytes())
        return digest.hexdigest()[:16]


def with_keep_chosen(config: WordData) -> WordData:
    """A user's file keeps every character. wordfreq's words have only letters."""
    automatic = "all" if config.path else "letters"
    return dataclasses.replace(config, keep=automatic) if config.keep == "auto" else config


def fit_length(lengths: np.ndarray) -> int:
    """A quarter more than the longest text, so that new texts fit too.

    Every row is padded to this, so a few outliers, over four times the usual, do not count.

    >>> fit_length(np.array([5, 32])), fit_length(np.array([8] * 500 + [9_000]))
    (40, 20)
    """
    usual = lengths[lengths <= max(4 * np.percentile(lengths, 99, method="lower"), 64)]
    return int(np.clip(np.ceil(1.25 * usual.max()), WORD_LENGTH, LONGEST_FITTED))


def load_words(config: WordData) -> WordSplits:
    config, rng = with_keep_chosen(config), np.random.default_rng(config.split_seed)
    return _from_file(config, rng) if config.path else _from_wordfreq(config, rng)


def _groups(
    config: WordData, words: Sequence[str], spellings: Sequence[str], languages: Sequence[str]
) -> np.ndarray:
    # Two words that differ only past the cut are one input to the model.
    seen = [word[: config.length] for word in words]
    if config.group_by == "lemma":
        return lemma_groups(seen, spellings, languages)
    return number_strings(seen)


def _from_file(config: WordData, rng: np.random.Generator) -> WordSplits:
    rows = read_labelled(
        Path(config.path), config.encoding, config.text_column, config.label_column
    )
    words = [normalise(row.text, config) for row in rows]
    kind = "letters" if config.keep == "letters" else "visible characters"
    if not any(words):
        raise JaxlangError(f"{config.path}: the texts have no {kind}")
    if empty := [row.number for row, word in zip(rows, words, strict=True) if not word]:
        message = "%s: skipped %d rows with no %s, first row %d"
        logger.warning(message, config.path, len(empty), kind, empty[0])
        rows = [row for row, word in zip(rows, words, strict=True) if word]
        words = list(filter(None, words))

    lengths = np.array(list(map(len, words)))
    config = dataclasses.replace(config, max_length=config.max_length or fit_length(lengths))
    if len(cut := np.flatnonzero(lengths > config.length)):
        message = "%s: %d texts are cut at data.max_length=%d characters, first row %d"
        logger.warning(message, config.path, len(cut), config.length, rows[cut[0]].number)

    row_labels = [row.label for row in rows]
    names, labels = np.unique(np.array(row_labels, object), return_inverse=True)
    if len(names) < 2:
        raise JaxlangError(f"{config.path}: every row has the label {names[0]!r}; two are needed")
    groups = _groups(config, words, [row.text for row in rows], row_labels)
    splits = assign_splits(groups, labels, config.held_out, config.held_out, rng)
    if not splits.any():
        raise JaxlangError(
            f"{config.path}: too few texts; a label needs three or more different ones"
        )
    parts = [np.flatnonzero(splits == split) for split in range(3)]
    sets = WordSplits.of_rows(tuple(names), words, labels, parts)
    return sets._replace(fitted_length=config.length)


def _from_wordfreq(config: WordData, rng: np.random.Generator) -> WordSplits:
    names = tuple(dict.fromkeys(config.languages))
    entries = native_words(names)
    words = [without_accents(w) if config.strip_accents else w for w in entries.words]
    groups = _groups(config, words, list(entries.spellings), [names[i] for i in entries.languages])
    sizes = config.train_words, config.validation_words, config.test_words
    shares = [size / sum(sizes) for size in sizes]
    splits = assign_splits(groups, entries.languages, shares[1], shares[2], rng)

    # Sorting by exponential noise over weight is weighted sampling without replacement.
    order = np.argsort(
        rng.exponential(size=len(words)) / occurrence_probability(entries.frequencies)
    )
    parts = []
    for split, size in enumerate(sizes):
        drawn = order[splits[order] == split]
        rows = np.concatenate(
            [drawn[entries.languages[drawn] == i][:size] for i in range(len(names))]
        )
        parts.append(rows)
    if len(parts[0]) < config.train_words * len(names):
        logger.warning(
            "Some lists hold fewer than %d training words; using all", config.train_words
        )
    return WordSplits.of_rows(names, words, entries.languages, parts)
