"""Scoring the listed words, and choosing those that the lexicon keeps."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from jaxlang.config import DetectorData
from jaxlang.detector.build.codebook import fit_codebook, in_steps, squared_errors
from jaxlang.detector.build.key_table import fill_key_table
from jaxlang.detector.build.reranker import Features, Reranker
from jaxlang.detector.build.word_stats import WordStats
from jaxlang.detector.languages import LOG_PRIORS
from jaxlang.detector.lexicon import PREFIX, level_of, penalties_of
from jaxlang.detector.network import WordNetwork
from jaxlang.detector.ngrams import NgramModel
from jaxlang.detector.packing import deflate
from jaxlang.detector.scripts import HAN
from jaxlang.detector.strings import Strings
from jaxlang.progress import report_progress

_CHUNK = 1 << 13
_SHORTLIST = 1.3  # This many times as many words are scored as are kept.
# A word is worth a little even where its spelling is enough: it shows that the language is listed.
_WORTH_OF_KNOWING = 0.02
# A common word's weight levels off, but the need to store it exactly keeps growing.
_NEED_OF_FREQUENCY = 3e4
_PRIOR_POWER = 0.25  # The words of a widely written language are needed more.
_CORRECTIONS_A_WORD = 7
# Web lists hold runs of keys, such as "qwerty". A word is one if it is this long, this rare, and
# this many nats more like noise than like any language.
_NOISE_LENGTH, _NOISE_FREQUENCY, _NOISE_ODDS = 6, 1e-6, 4


class FeatureSources(NamedTuple):
    """What the features of a word are computed from."""

    stats: WordStats
    network: WordNetwork
    ngrams: NgramModel

    def ngram_logits(self, words: Strings, scripts: np.ndarray) -> np.ndarray:
        logits = np.maximum(self.ngrams.logits(words, scripts)[:, :-1], -1e4)
        return np.where((scripts == HAN)[:, None], np.float32(0), logits)

    def features(self, words: Strings, scripts: np.ndarray, rows: np.ndarray) -> Features:
        """`rows` are the words' rows in `stats`, or -1."""
        stats, labels = self.stats, self.stats.columns[scripts]
        network = np.take_along_axis(self.network.logits(words.tolist()), labels, 1)
        lists = stats.frequency, stats.in_dictionary, stats.on_web
        frequency, in_dictionary, on_web = (m[rows].toarray() * (rows >= 0)[:, None] for m in lists)
        return Features(
            labels >= 0,
            network * (scripts != HAN)[:, None],
            self.ngram_logits(words, scripts),
            frequency,
            in_dictionary,
            on_web,
            scripts.astype(np.int32),
            words.lengths.astype(np.float32),
        )


class ScoredWords(NamedTuple):
    keys: np.ndarray
    scripts: np.ndarray
    penalties: np.ndarray
    levels: np.ndarray
    need: np.ndarray  # How much an error in the word's penalties costs.
    surprise: np.ndarray  # What the lists add to the word's spelling, in nats; -inf for noise.


def _chunks(count: int, stage: str) -> Iterator[slice]:
    for start in range(0, count, _CHUNK):
        yield slice(start, start + _CHUNK)
        report_progress(stage, min(start + _CHUNK, count), count)


def _shortlist(sources: FeatureSources, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the need of the words that are most used and least told by their spelling."""
    stats = sources.stats
    importance = np.exp(_PRIOR_POWER * np.float32([LOG_PRIORS[code] for code in stats.languages]))
    need, worth = np.empty((2, len(stats.ids)), np.float32)
    for part in _chunks(len(stats.ids), "Choosing words"):
        scripts, weights = stats.scripts[part], stats.weight[part]
        cells = (weights + _NEED_OF_FREQUENCY * stats.frequency[part]).tocoo()
        use = cells.data * importance[stats.columns[scripts[cells.row], cells.col]]
        guessed = log_softmax(sources.ngram_logits(stats.words[part], scripts), 1)
        need[part] = np.bincount(cells.row, use, len(scripts))
        losses = _WORTH_OF_KNOWING + np.minimum(-guessed[cells.row, cells.col], 4)
        worth[part] = np.bincount(cells.row, use * losses, len(scripts))
    worth[stats.scripts == HAN] = np.inf
    # Where words share a key, and so are neighbours, the most needed is kept.
    keys = stats.ids >> 28
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    is_best = need == np.maximum.reduceat(need, firsts).repeat(np.diff(firsts, append=len(keys)))
    rows = np.flatnonzero(is_best & (need > 0))
    rows = rows[np.diff(keys[rows], prepend=-1) > 0]
    rows = np.sort(rows[np.argsort(-worth[rows], kind="stable")[:size]])
    return rows, need[rows]


def _noise(sources: FeatureSources, features: Features, words: Strings) -> np.ndarray:
    """The positions of the listed `words` that are better left unknown, and so refused."""
    rare = (features.frequency.max(1) < _NOISE_FREQUENCY) & ~features.in_dictionary.any(1)
    (some,) = (rare & (features.length >= _NOISE_LENGTH)).nonzero()
    logits = sources.ngrams.logits(words[some], features.script[some])
    return some[logits[:, -1] - logits[:, :-1].max(1) > _NOISE_ODDS]


def score_words(sources: FeatureSources, reranker: Reranker, config: DetectorData) -> ScoredWords:
    stats, untuned = sources.stats, reranker._replace(weights={})
    rows, need = _shortlist(sources, int(_SHORTLIST * (config.common_words + config.rare_words)))
    order = stats.scripts[rows].argsort(kind="stable")
    rows, need = rows[order], need[order]
    scripts, penalties = (
        stats.scripts[rows],
        np.empty((len(rows), stats.columns.shape[1]), np.uint8),
    )
    levels, surprise = np.empty((2, len(rows)), np.float32)
    for part in _chunks(len(rows), "Scoring words"):
        features = sources.features(stats.words[rows[part]], scripts[part], rows[part])
        log_probs, han = reranker.log_probs(features), scripts[part] == HAN
        if han.any():  # Tuning has words, and says nothing of single characters.
            log_probs[han] = untuned.log_probs(features)[han]
        penalties[part] = penalties_of(log_probs)
        levels[part] = level_of(np.log(features.frequency.max(1) + 1e-12))
        divergence = (np.exp(log_probs) * (log_probs - log_softmax(features.ngrams, 1))).sum(1)
        surprise[part] = np.where(han, np.inf, divergence)
        surprise[part][_noise(sources, features, stats.words[rows[part]])] = -np.inf
    keys = (stats.ids[rows] >> 28).astype(np.uint32)
    return ScoredWords(keys, scripts, penalties, levels, need, surprise)


def lexicon_arrays(scored: ScoredWords, config: DetectorData) -> dict[str, np.ndarray]:
    """The arrays of a `Lexicon`, with the words that their spelling alone would get most wrong."""
    worth = scored.need * (scored.surprise + _WORTH_OF_KNOWING)
    size = min(config.common_words + config.rare_words, np.count_nonzero(worth > -np.inf))
    kept = np.sort(np.argsort(-worth, kind="stable")[:size])
    keys, scripts, penalties, levels, need, _ = (column[kept] for column in scored)
    codebook = fit_codebook(penalties, levels, scripts, np.minimum(need, 1))
    losses = np.concatenate(
        [
            squared_errors(penalties[part], codebook.rows[codebook.codes[part]]).sum(1)
            for part in _chunks(len(keys), "Packing words")
        ]
    )
    common, rare = np.split(
        np.argsort(-need * (losses + 0.01), kind="stable"), [config.common_words]
    )
    common = common[np.argsort(-need[common], kind="stable")]  # The busiest rows lie together.
    bases = codebook.codes[common]
    gains = squared_errors(penalties[common], codebook.rows[bases]) * need[common, None]
    price = np.quantile(gains, max(1 - _CORRECTIONS_A_WORD / gains.shape[1], 0))
    corrected, columns = (gains > price).nonzero()
    arrays = {
        "codebook": deflate(codebook.rows),
        "bases": bases,
        "counts": deflate(np.bincount(corrected, minlength=len(common)).astype(np.uint8)),
        "columns": deflate(columns.astype(np.uint8)),
        "corrections": deflate(in_steps(penalties[common[corrected], columns])),
        "levels": deflate(np.r_[codebook.levels, np.rint(levels[common]).astype(np.uint8)]),
        "common": fill_key_table(keys[common], len(codebook.rows) + np.arange(len(common)), 4),
        "rare": fill_key_table(keys[rare], codebook.codes[rare], 3),
    }
    return {PREFIX + name: array for name, array in arrays.items()}
