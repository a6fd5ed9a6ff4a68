"""Choosing the lexicons' words, and scoring them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxlang.config import DetectorData
from jaxlang.data.words.datasets import Words
from jaxlang.detector.build.codebooks import CodebookConfig, quantise_rows
from jaxlang.detector.build.word_stats import WordStats
from jaxlang.detector.features import Features, spelling_features
from jaxlang.detector.lexicon import COMMON, RARE, Lexicon, penalties_of
from jaxlang.detector.network import WordNetwork
from jaxlang.detector.reranker import Reranker
from jaxlang.detector.scripts import HAN, script_mask
from jaxlang.detector.strings import Strings
from jaxlang.progress import report_progress

_CHUNK = 1 << 14
# A word is worth a little even where the network is right, because a look-up is faster.
_WORTH_OF_SPEED = 0.01
_FINE, _COARSE = (
    CodebookConfig(groups=6, rows=4_096, price=3e-5),
    CodebookConfig(groups=1, rows=2_048, price=1.5e-4),
)
# A common word's training weight levels off, but the need to store it exactly keeps growing.
_USE_OF_FREQUENCY = 3e4


class FeatureSources(NamedTuple):
    """What the features of a word are computed from."""

    stats: WordStats
    network: WordNetwork

    def untuned_reranker(self) -> Reranker:
        return Reranker.untuned(self.stats.languages, self.stats.short_list)

    def features(
        self, words: Sequence[str], rows: np.ndarray, lexicons: Sequence[Lexicon]
    ) -> Features:
        """`rows` are the words' rows in `stats`, or -1."""
        stats, known = self.stats, (rows >= 0)[:, None]
        features = spelling_features(
            Strings.of(words), self.network.start(words), script_mask(stats.languages), lexicons
        )
        listed = ("frequency", "in_dictionary", "on_web")
        return features._replace(**{n: getattr(stats, n)[rows].toarray() * known for n in listed})

    def chunks(
        self, rows: np.ndarray, lexicons: Sequence[Lexicon]
    ) -> Iterator[tuple[slice, Features]]:
        for start in range(0, len(rows), _CHUNK):
            some = rows[part := slice(start, start + _CHUNK)]
            yield part, self.features([self.stats.words[i] for i in some.tolist()], some, lexicons)
            report_progress("Scoring words", start + len(some), len(rows))


def _fit_reranker(sources: FeatureSources, tuning: Words, lexicons: Sequence[Lexicon]) -> Reranker:
    reranker = sources.untuned_reranker()
    if not tuning.words:
        return reranker
    wanted = set(tuning.words)
    numbers = {word: row for row, word in enumerate(sources.stats.words) if word in wanted}
    rows = np.array([numbers.get(word, -1) for word in tuning.words])
    balanced = 1 / np.bincount(tuning.labels)[tuning.labels]
    return reranker.tuned(sources.features(tuning.words, rows, lexicons), tuning.labels, balanced)


def _by_use(stats: WordStats) -> np.ndarray:
    """Where two words share a hash, the more used one is kept. Han characters come first."""
    order = np.lexsort((-stats.weight.sum(1), stats.scripts != HAN))
    return order[np.sort(np.unique(stats.keys[order], return_index=True)[1])]


def _lexicon(
    stats: WordStats, rows: np.ndarray, penalties: np.ndarray, codebook: CodebookConfig
) -> Lexicon:
    order = stats.keys[rows].argsort()
    need = stats.weight[rows].sum(1) + _USE_OF_FREQUENCY * stats.frequency[rows].sum(1)
    return Lexicon(stats.keys[rows[order]], *quantise_rows(penalties[order], need[order], codebook))


def _common_lexicon(sources: FeatureSources, reranker: Reranker, rows: np.ndarray) -> Lexicon:
    stats, untuned = sources.stats, sources.untuned_reranker()
    penalties = np.empty((len(rows), len(stats.languages)), np.uint8)
    for part, features in sources.chunks(rows, []):
        log_probs, han = reranker.log_probs(features), stats.scripts[rows[part], None] == HAN
        if han.any():  # Tuning has words, and says nothing of single characters.
            log_probs = np.where(han, untuned.log_probs(features), log_probs)
        penalties[part] = penalties_of(log_probs, features.possible)
    return _lexicon(stats, rows, penalties, _FINE)


def _rare_lexicon(
    sources: FeatureSources, reranker: Reranker, rows: np.ndarray, common: Lexicon, most: int
) -> Lexicon:
    """Of the words that their spelling alone would get most wrong."""
    stats = sources.stats
    penalties, surprise = np.empty((len(rows), len(stats.languages)), np.uint8), np.empty(len(rows))
    for part, features in sources.chunks(rows, [common]):
        informed, guessed = (
            reranker.log_probs(features),
            reranker.log_probs(features.without_lists()),
        )
        penalties[part] = penalties_of(informed, features.possible)
        surprise[part] = (np.exp(informed) * (informed - guessed)).sum(1)
    worth = stats.weight[rows].sum(1) * (surprise + _WORTH_OF_SPEED)
    kept = np.argsort(-worth, kind="stable")[:most]
    return _lexicon(stats, rows[kept], penalties[kept], _COARSE)


def build_lexicons(
    sources: FeatureSources, tuning: Words, config: DetectorData
) -> dict[str, np.ndarray]:
    """The arrays of both lexicons and the reranker. Each stage reads the lexicons before it."""
    rows = _by_use(sources.stats)
    # Some rare words are always left, since a lexicon cannot be empty.
    first, rest = map(np.sort, np.split(rows, [min(config.common_words, len(rows) // 2)]))
    common = _common_lexicon(sources, _fit_reranker(sources, tuning, []), first)
    reranker = _fit_reranker(sources, tuning, [common])
    rare = _rare_lexicon(sources, reranker, rest, common, config.rare_words)
    reranker = _fit_reranker(sources, tuning, [common, rare])
    return common.to_arrays(COMMON) | rare.to_arrays(RARE) | reranker.to_arrays()
