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
from jaxlang.chinese.typo_candidates import find_suspects
from jaxlang.chinese.typo_reranker import JUDGE, find_typos, judged
from jaxlang.data.corpus.windows import encode_passages
from jaxlang.data.vocabulary import SPECIAL_TOKENS, UNK
from jaxlang.training.rerankers import fit_reranker

_MIX_PLACES = 12_000
_HIDDEN, _STEPS, _BATCH = 64, 6_000, 512
_DECAY = 3.0  # High, since real typos are few and the judge would learn them by heart.
_ALARMS, _PRECISION = 0.03, 0.85


def fit_mix(parts: Parts, passages: Sequence[str], left_only: bool) -> np.ndarray:
    """The weights of the clues that make the passages likeliest."""
    tokens, bounds = encode_passages(passages, parts.vocabulary)
    places = np.flatnonzero(tokens >= SPECIAL_TOKENS)[:_MIX_PLACES]
    rows, targets = [], []
    for chunk, distributions in parts.reader.along(tokens, bounds, places, left_only):
        context = around(tokens, bounds, places[chunk], parts.ngrams.reach)
        candidates, evidence = shortlist(parts.ngrams, context, distributions, left_only)
        found, column = np.nonzero(candidates == tokens[places[chunk], None])
        rows.append(evidence[found])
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
    """The evidence at each suspect place, and the verdict: 0 to leave it, or a rival from 1."""
    tokens, bounds = encode_passages([row.wrong for row in rows], parts.vocabulary)
    right, _ = encode_passages([row.right for row in rows], parts.vocabulary)
    suspects = find_suspects(parts, tokens, bounds)
    if suspects is None:
        return np.zeros(0), np.zeros(0, int)
    is_right = (suspects.rivals == right[suspects.places, None]) & (suspects.rivals != UNK)
    return suspects.evidence, np.pad(is_right, ((0, 0), (1, 0))).argmax(1)


def train_judge(evidence: np.ndarray, verdicts: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    fixed = {"mean": evidence.mean((0, 1)), "scale": evidence.std((0, 1)) + 0.01}
    weights: dict[str, Any] = {}
    for layer, shape in enumerate([(evidence.shape[-1], _HIDDEN), (_HIDDEN,) * 2, (_HIDDEN, 1)], 1):
        weights[f"kernel{layer}"] = rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        weights[f"bias{layer}"] = np.zeros(shape[1], np.float32)
    steps = min(_STEPS, 200 + len(verdicts) // 20)

    def loss(weights: Any, evidence: Any, verdicts: Any) -> Any:
        logits = jax.numpy.pad(judged(weights | fixed, evidence), ((0, 0), (1, 0)))
        return optax.softmax_cross_entropy_with_integer_labels(logits, verdicts).mean()

    drawn = rng.integers(len(verdicts), size=(steps, _BATCH))
    weights = fit_reranker(loss, weights, (evidence, verdicts), drawn, rate=3e-3, decay=_DECAY)
    return {JUDGE + name: array for name, array in (weights | fixed).items()}


def fit_judge(parts: Parts, rows: Sequence[Correction], seed: int) -> dict[str, np.ndarray]:
    """No judge, if the rows hold too few typos to learn from."""
    evidence, verdicts = _examples(parts, rows)
    return train_judge(evidence, verdicts, seed) if np.count_nonzero(verdicts) >= 50 else {}


def lowest_threshold(parts: Parts, rows: Sequence[Correction]) -> float:
    """The lowest at which few clean sentences are changed and most edits are right."""
    wrong = encode_passages([row.wrong for row in rows], parts.vocabulary)
    right, bounds = encode_passages([row.right for row in rows], parts.vocabulary)
    places, tokens, chances = find_typos(parts, find_suspects(parts, *wrong))
    alarms, _, alarm_chances = find_typos(parts, find_suspects(parts, right, bounds))
    for threshold in np.arange(50, 99) / 100:
        changed = np.unique(bounds.searchsorted(alarms[alarm_chances >= threshold]))
        edits = (tokens == right[places])[chances >= threshold]
        if len(changed) <= _ALARMS * len(rows) and edits.sum() >= _PRECISION * len(edits):
            return float(threshold)
    return 0.99
