"""The labelled words that the spelling models learn from, and the sentences for tuning."""

import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from jaxlang.config import DetectorData
from jaxlang.data.words.datasets import Words, WordSplits
from jaxlang.detector.build.sources import lines_of
from jaxlang.detector.build.word_stats import WordStats
from jaxlang.detector.languages import resolve
from jaxlang.detector.scripts import HAN
from jaxlang.errors import JaxlangError

_SPLITS = 50  # One part each is for validation and for the test.
_FOREIGN_RATIO = 30  # A word this much commoner in another language is that language's.
_UNLISTED_FREQUENCY = 1e-6


class Examples(NamedTuple):
    """Words of `WordStats`, each with one of its languages, and how often to draw it."""

    rows: np.ndarray
    columns: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def spelling_examples(stats: WordStats) -> Examples:
    """Each language's own words. Han characters have no spelling."""
    cells, counted = stats.weight.tocoo(), stats.frequency
    frequency = np.maximum(counted[cells.row, cells.col], _UNLISTED_FREQUENCY)
    scripts = stats.scripts[cells.row]
    own = (frequency * _FOREIGN_RATIO > counted.max(1).toarray()[cells.row]) & (scripts != HAN)
    rows, columns, weights = cells.row[own], cells.col[own], cells.data[own].astype(np.float64)
    labels = stats.columns[scripts[own], columns]
    # Halfway to equal shares: a short list that is drawn as often as a long one is memorised.
    weights /= np.sqrt(np.bincount(labels, weights))[labels]
    return Examples(rows, columns, labels, weights)


def network_words(stats: WordStats, config: DetectorData) -> WordSplits:
    """A weighted sample of `spelling_examples`, in which no word is on two sides."""
    rng = np.random.default_rng(config.split_seed)
    rows, _, labels, weights = spelling_examples(stats)
    splits = np.maximum(rng.integers(_SPLITS, size=len(stats.ids)) - (_SPLITS - 3), 0)[rows]
    priorities = rng.random(len(rows)) / weights
    groups = splits * len(stats.languages) + labels
    order = np.lexsort((priorities, groups))
    sizes = config.train_words, config.validation_words, config.test_words
    chosen: list[list[np.ndarray]] = [[], [], []]
    for members in np.split(order, np.flatnonzero(np.diff(groups[order])) + 1):
        split = splits[members[0]]
        if len(members) > (size := sizes[split]):
            # Priority sampling: the words that stay make up the weight of those that go.
            least = 1 / priorities[members[size]]
            weights[members] = weights[members].clip(least)
        chosen[split].append(members[:size])
    parts = [np.concatenate(part) for part in chosen]
    train, validation, test = (Words(stats.words[rows[p]].tolist(), labels[p]) for p in parts)
    return WordSplits(stats.languages, train, validation, test, weights[parts[0]])


def is_held_out(key: str) -> bool:
    """Whether a tuning sentence, or the code of an unlisted language, is kept for measuring."""
    return zlib.crc32(key.encode()) % 2 == 1


def _read_sentences(path: str, encoding: str) -> list[tuple[str, str]]:
    rows = [line.rpartition("\t") for line in lines_of(Path(path), encoding) if line.strip()]
    if not all(tab for _, tab, _ in rows):
        raise JaxlangError(f"{path}: each line must be a text, a tab and a language code")
    return [(text, code.strip()) for text, _, code in rows]


def listed_sentences(
    path: str, languages: tuple[str, ...], held_out: bool = False, encoding: str = "utf-8"
) -> Words:
    """One half of the sentences at `path`, each with its index in `languages`."""
    rows = _read_sentences(path, encoding) if path else []
    meant = {code: resolve(code, languages) for code in {code for _, code in rows}}
    rows = [(text, code) for text, code in rows if len(meant[code]) == 1]
    if path and not rows:
        raise JaxlangError(f"{path}: none of its labels is one of data.languages")
    rows = [(text, code) for text, code in rows if is_held_out(text) == held_out]
    labels = np.array([languages.index(meant[code][0]) for _, code in rows], int)
    return Words([text for text, _ in rows], labels)


def unlisted_sentences(
    path: str, held_out: bool = False, encoding: str = "utf-8"
) -> list[tuple[str, str]]:
    """The sentences and codes of one half of the languages at `path`."""
    rows = _read_sentences(path, encoding) if path else []
    return [(text, code) for text, code in rows if is_held_out(code.split("-")[0]) == held_out]
