"""Fitting the scores of words, and of whole texts, to the tuning sentences."""

import random
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from scipy.optimize import minimize
from scipy.special import softmax

from jaxlang.data.text import without_accents
from jaxlang.data.words.datasets import Words
from jaxlang.detector import ngrams
from jaxlang.detector.build.lexicon import FeatureSources
from jaxlang.detector.build.reranker import MISLABELLED, Reranker
from jaxlang.detector.build.word_stats import word_ids
from jaxlang.detector.language_set import LanguageSet
from jaxlang.detector.lexicon import NAT, UNKNOWN
from jaxlang.detector.scorer import LexiconScorer
from jaxlang.detector.scripts import HAN
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import tokenise
from jaxlang.training.rerankers import fit_reranker

UNCALIBRATED = np.array([1, 0.1], np.float32)
_LEAST_WORDS = 800  # A language with fewer tuning words weighs less than the others.


class TuningWords(NamedTuple):
    """Each language's distinct words in the tuning sentences."""

    words: Strings
    scripts: np.ndarray
    columns: np.ndarray
    weights: np.ndarray
    tuned: np.ndarray  # [script, column]. A language with no word must not be learned as absent.


def _columns(table: np.ndarray, scripts: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each label's column in that script, or -1."""
    matches = table[scripts] == labels[:, None]
    return np.where(matches.any(1), matches.argmax(1), -1)


def tuning_words(sentences: Words, table: np.ndarray, unaccented_share: float) -> TuningWords:
    rng = random.Random(0)
    texts = [
        without_accents(text.lower()) if rng.random() < unaccented_share else text
        for text in sentences.words
    ]
    words, scripts, counts, _ = tokenise(texts)
    columns = _columns(table, scripts, sentences.labels.repeat(counts))
    (rows,) = ((columns >= 0) & (scripts < HAN)).nonzero()
    pairs = np.c_[word_ids(words, scripts), columns][rows]
    _, firsts, repeats = np.unique(pairs, axis=0, return_index=True, return_counts=True)
    scripts, columns = scripts[rows := rows[firsts]], columns[rows]
    weights, totals = np.sqrt(repeats), np.zeros(table.shape)
    np.add.at(totals, (scripts, columns), weights)
    weights /= np.maximum(totals, _LEAST_WORDS)[scripts, columns]
    return TuningWords(words[rows].compact(), scripts, columns, weights, totals > 0)


def fit_reranker_to(tuning: TuningWords, sources: FeatureSources) -> Reranker:
    """The reranker, tuned on the words that some source lists."""
    reranker, rows = Reranker(sources.stats.traits, {}), sources.stats.rows(*tuning[:2])
    if not len(listed := np.flatnonzero(rows >= 0)):
        return reranker
    scripts = tuning.scripts[listed]
    features = sources.features(tuning.words[listed], scripts, rows[listed])
    features = features._replace(possible=tuning.tuned[scripts])
    return reranker.tuned(features, tuning.columns[listed].astype(np.int32), tuning.weights[listed])


def calibrate_ngrams(
    tuning: TuningWords, scorer: LexiconScorer, traits: np.ndarray, arrays: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """The n-gram model's last scale and bias, fitted to the words that the lexicon lacks."""
    if not len(rows := np.flatnonzero(scorer.lexicon.find(tuning.words.keys()) == UNKNOWN)):
        return {}
    scripts, weights = tuning.scripts[rows], tuning.weights[rows]
    logits = np.maximum(scorer.ngrams.logits(tuning.words[rows], scripts)[:, :-1], -1e4)

    def bias(fitted: dict[str, Any]) -> Any:
        return traits @ fitted["traits"] + 0.3 * fitted["own"]

    def loss(fitted: dict[str, Any], logits: Array, scripts: Array, columns: Array) -> Array:
        scores = (1 + fitted["scale"]) * logits + bias(fitted)[scripts]
        probs = jax.nn.softmax(jnp.where(jnp.asarray(tuning.tuned)[scripts], scores, -1e4))
        return -jnp.log(jnp.take_along_axis(probs, columns[:, None], 1) + MISLABELLED).mean()

    start = {
        "scale": np.zeros(()),
        "traits": np.zeros(traits.shape[2]),
        "own": np.zeros(traits.shape[:2]),
    }
    drawn = np.random.default_rng(0).choice(len(rows), (600, 512), p=weights / weights.sum())
    examples = logits, scripts.astype(np.int32), tuning.columns[rows].astype(np.int32)
    fitted = fit_reranker(loss, start, examples, drawn, rate=1e-2, decay=0.1)
    scale, names = 1 + fitted["scale"], [f"{ngrams.PREFIX}output_{n}" for n in ("scale", "bias")]
    shifts = np.pad(bias(fitted), ((0, 0), (0, 1)))
    return {names[0]: arrays[names[0]] * scale, names[1]: arrays[names[1]] * scale + shifts}


def fragments(texts: list[str], rng: random.Random) -> list[str]:
    """From each text, a few words in a row, or a few of its longer words as in a search query."""
    found = []
    for words in map(str.split, texts):
        if rng.random() < 0.5:
            words = [word for word in words if len(word) > 4] or words
        size = rng.choice([1, 1, 2, 2, 3, 4])
        start = rng.randrange(max(len(words) - size, 0) + 1)
        found.append(" ".join(words[start : start + size]))
    return found


def calibrate_texts(sentences: Words, scorer: LexiconScorer, everything: LanguageSet) -> np.ndarray:
    """The factor on a text's summed penalties, and the power of its length that divides them."""
    batch = scorer.read(sentences.words + fragments(sentences.words, random.Random(0)), everything)
    columns = _columns(scorer.columns, batch.scripts, np.tile(sentences.labels, 2))
    if not len(texts := np.flatnonzero((columns >= 0) & (batch.counts > 0))):
        return UNCALIBRATED
    batch, columns = batch.of_texts(texts), columns[texts]
    totals = scorer.features(batch, spell=True).totals / np.float32(-NAT)
    totals[scorer.columns[batch.scripts] < 0] = -1e6

    def loss(fitted: np.ndarray) -> float:
        probs = softmax(totals * np.float32(fitted[0] * batch.counts[:, None] ** -fitted[1]), 1)
        return float(-np.log(probs[np.arange(len(probs)), columns] + MISLABELLED).mean())

    bounds, options = [(0.7, 1.2), (0, 0.6)], {"xatol": 0.01, "fatol": 1e-4}
    return minimize(
        loss, UNCALIBRATED, method="Nelder-Mead", bounds=bounds, options=options
    ).x.astype(np.float32)
