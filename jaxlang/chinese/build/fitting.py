"""Fitting a Chinese model's last few numbers on text that its other parts have not read."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
import optax
import scipy.optimize
import scipy.special

from jaxlang.chinese.build.corrections import Correction
from jaxlang.chinese.mixture import around, shortlist
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import find_candidates
from jaxlang.chinese.typo_reranker import RERANKER, find_typos, rerank
from jaxlang.data.corpus.windows import encode_passages
from jaxlang.data.vocabulary import SPECIAL_TOKENS, UNK
from jaxlang.training import rerankers

_MIX_POSITIONS = 12_000
_HIDDEN, _STEPS, _BATCH = 64, 6_000, 512
_DECAY = 3.0  # High, since real typos are few and the reranker would learn them by heart.
_ALARMS, _PRECISION = 0.03, 0.85


def fit_mix(parts: Parts, passages: Sequence[str], left_only: bool) -> np.ndarray:
    """The weights of the mixture_features that make the passages likeliest."""
    tokens, bounds = encode_passages(passages, parts.vocabulary)
    positions = np.flatnonzero(tokens >= SPECIAL_TOKENS)[:_MIX_POSITIONS]
    rows, targets = [], []
    for chunk, distributions in parts.network.along(tokens, bounds, positions, left_only):
        context = around(tokens, bounds, positions[chunk], parts.ngrams.reach)
        candidates, features = shortlist(parts.ngrams, context, distributions, left_only)
        found, column = np.nonzero(candidates == tokens[positions[chunk], None])
        rows.append(features[found])
        targets.append(column)
    x, y = np.concatenate(rows), np.concatenate(targets)
    x -= x[np.arange(len(x)), y][:, None]
    start = parts.mix(left_only)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, pull = x @ weights, (weights - start) / len(x)
        totals = scipy.special.logsumexp(scores, 1, keepdims=True)
        gradient = np.tensordot(np.exp(scores - totals), x, 2) / len(x)
        return totals.mean() + pull @ (weights - start) / 2, gradient + pull

    return scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x


def _examples(parts: Parts, rows: Sequence[Correction]) -> tuple[np.ndarray, np.ndarray]:
    """The features at each position, and its label: 0 to leave it, or a candidate from 1."""
    tokens, bounds = encode_passages([row.wrong for row in rows], parts.vocabulary)
    right, _ = encode_passages([row.right for row in rows], parts.vocabulary)
    proposed = find_candidates(parts, tokens, bounds)
    if proposed is None:
        return np.zeros(0), np.zeros(0, int)
    is_right = (proposed.candidates == right[proposed.positions, None]) & (
        proposed.candidates != UNK
    )
    return proposed.features, np.pad(is_right, ((0, 0), (1, 0))).argmax(1)


def train_reranker(features: np.ndarray, labels: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    fixed = {"mean": features.mean((0, 1)), "scale": features.std((0, 1)) + 0.01}
    weights: dict[str, Any] = {}
    for layer, shape in enumerate([(features.shape[-1], _HIDDEN), (_HIDDEN,) * 2, (_HIDDEN, 1)], 1):
        weights[f"kernel{layer}"] = rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        weights[f"bias{layer}"] = np.zeros(shape[1], np.float32)
    steps = min(_STEPS, 200 + len(labels) // 20)

    def loss(weights: Any, features: Any, labels: Any) -> Any:
        logits = jax.numpy.pad(rerank(weights | fixed, features), ((0, 0), (1, 0)))
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    drawn = rng.integers(len(labels), size=(steps, _BATCH))
    weights = rerankers.fit_reranker(
        loss, weights, (features, labels), drawn, rate=3e-3, decay=_DECAY
    )
    return {RERANKER + name: array for name, array in (weights | fixed).items()}


def fit_reranker(parts: Parts, rows: Sequence[Correction], seed: int) -> dict[str, np.ndarray]:
    """No reranker, if the rows hold too few typos to learn from."""
    features, labels = _examples(parts, rows)
    return train_reranker(features, labels, seed) if np.count_nonzero(labels) >= 50 else {}


def lowest_threshold(parts: Parts, rows: Sequence[Correction]) -> float:
    """The lowest at which few clean sentences are changed and most edits are right."""
    wrong = encode_passages([row.wrong for row in rows], parts.vocabulary)
    right, bounds = encode_passages([row.right for row in rows], parts.vocabulary)
    positions, tokens, probs = find_typos(parts, find_candidates(parts, *wrong))
    alarms, _, alarm_probs = find_typos(parts, find_candidates(parts, right, bounds))
    for threshold in np.arange(50, 99) / 100:
        changed = np.unique(bounds.searchsorted(alarms[alarm_probs >= threshold]))
        edits = (tokens == right[positions])[probs >= threshold]
        if len(changed) <= _ALARMS * len(rows) and edits.sum() >= _PRECISION * len(edits):
            return float(threshold)
    return 0.99
