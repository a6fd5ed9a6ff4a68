"""The labelled words that the detector's network and its reranker learn from."""

from pathlib import Path

import numpy as np

from jaxlang.config import DetectorData
from jaxlang.data.text import without_accents
from jaxlang.data.words.datasets import Words, WordSplits
from jaxlang.data.words.labelled import read_labelled
from jaxlang.data.words.splits import assign_splits
from jaxlang.data.words.wordlists import FOREIGN_RATIO
from jaxlang.detector.build.word_stats import SHORT_LIST_END, WordStats
from jaxlang.detector.scripts import HAN, shared_script_mask, word_scripts
from jaxlang.detector.tokeniser import tokenise
from jaxlang.errors import JaxlangError

_HELD_OUT = 0.02


def network_words(stats: WordStats, config: DetectorData) -> WordSplits:
    """A weighted sample of each language's own words. Han characters need no network."""
    rng, cells = np.random.default_rng(config.split_seed), stats.weight.tocoo()
    rows, labels, weights = cells.row, cells.col, cells.data.astype(np.float64)
    frequency, highest = stats.frequency[rows, labels], stats.frequency.max(1).toarray()[rows]
    # An unlisted word may be as common as the rarest listed word.
    native = np.where(frequency > 0, frequency, SHORT_LIST_END) * FOREIGN_RATIO**2 > highest
    native &= stats.scripts[rows] != HAN
    rows, labels, weights = rows[native], labels[native], weights[native]

    splits = assign_splits(rows, labels, _HELD_OUT, _HELD_OUT, rng)
    priorities = rng.random(len(rows)) / weights
    parts = []
    for split, size in enumerate((config.train_words, config.validation_words, config.test_words)):
        chosen = []
        for label in np.unique(labels):
            members = np.flatnonzero((splits == split) & (labels == label))
            members = members[np.argsort(priorities[members])]
            if len(members) > size:
                # Priority sampling: the words that stay make up the weight of those that go.
                weights[members] = np.maximum(weights[members], 1 / priorities[members[size]])
            chosen.append(members[:size])
        parts.append(np.concatenate(chosen))
    words = [stats.words[row] for row in rows.tolist()]
    sets = WordSplits.of_rows(stats.languages, words, labels, parts)
    return sets._replace(train_weights=weights[parts[0]])


def tuning_words(config: DetectorData) -> Words:
    """The words of `tuning_path` that their script does not settle, some without accents."""
    rows = read_labelled(Path(config.tuning_path), config.encoding) if config.tuning_path else []
    languages = tuple(dict.fromkeys(config.languages))
    rows = [row for row in rows if row.label.casefold() in languages]
    if config.tuning_path and not rows:
        raise JaxlangError(f"{config.tuning_path}: none of its labels is one of data.languages")
    tokens, counts = tokenise([row.text for row in rows])
    labels = np.repeat([languages.index(row.label.casefold()) for row in rows], counts.astype(int))
    labels, scripts = labels.astype(np.int32), word_scripts(tokens)
    wanted = shared_script_mask(languages)[scripts, labels] & (scripts != HAN)
    bare = np.random.default_rng(config.split_seed).random(len(tokens)) < config.unaccented_share
    typed = zip(tokens[wanted].tolist(), bare[wanted], strict=True)
    return Words([without_accents(word) if drop else word for word, drop in typed], labels[wanted])
