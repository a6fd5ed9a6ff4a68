"""Fitting the weights that mix the network and the n-grams, on held-out text."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special

from jaxlang.chinese.mixture import shortlist
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.windows import around, encode_passages
from jaxlang.data.vocabulary import SPECIAL_TOKENS

_POSITIONS = 12_000


def fit_mix(parts: Parts, passages: Sequence[str], left_only: bool) -> np.ndarray:
    """The weights of the features that make the passages likeliest."""
    tokens, bounds = encode_passages(passages, parts.vocabulary)
    positions = np.flatnonzero(tokens >= SPECIAL_TOKENS)[:_POSITIONS]
    rows, targets = [], []
    for chunk, network in parts.network.along(tokens, bounds, positions, left_only):
        context = around(tokens, bounds, positions[chunk], parts.ngrams.reach)
        candidates, features = shortlist(parts.ngrams, context, network, left_only)
        actual = tokens[positions[chunk], None]
        found, column = np.nonzero(candidates == actual)
        rows.append(features[found])
        targets.append(column)
    x, y = np.concatenate(rows), np.concatenate(targets)
    x -= x[np.arange(len(x)), y][:, None]
    start = parts.mix(left_only)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, moved = x @ weights, weights - start
        pull = moved / len(x)
        totals = scipy.special.logsumexp(scores, 1, keepdims=True)
        probs, penalty = np.exp(scores - totals), float(pull @ moved) / 2
        gradient = np.tensordot(probs, x, 2) / len(x)
        return totals.mean() + penalty, gradient + pull

    return scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x
