"""Fitting the weights that mix the network, the n-grams and BERT, on held-out text."""

from collections.abc import Sequence

import numpy as np
import scipy.optimize
import scipy.special

from jaxlang.chinese.mixture import bert_blanks, mixture_features, shortlist
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.windows import around, encode_passages
from jaxlang.data.vocabulary import SPECIAL_TOKENS

_POSITIONS = 12_000
_BERT_STRIDE = 20  # BERT needs a pass for each position, so it gets a sample.


def fit_mix(parts: Parts, passages: Sequence[str], left_only: bool) -> np.ndarray:
    """The weights of the features that make the passages likeliest."""
    tokens, bounds = encode_passages(passages, parts.vocabulary)
    positions = np.flatnonzero(tokens >= SPECIAL_TOKENS)[:_POSITIONS]
    positions = positions[:: _BERT_STRIDE if parts.has_bert else 1]
    rows, targets = [], []
    for chunk, network in parts.network.along(tokens, bounds, positions, left_only):
        context = around(tokens, bounds, positions[chunk], parts.ngrams.reach)
        if parts.has_bert:
            bert = bert_blanks(parts, tokens, bounds, positions[chunk], left_only)
            mean = (network + bert) / 2
            candidates, _ = shortlist(parts.ngrams, context, mean, left_only)
            own, berts = (np.take_along_axis(values, candidates, 1) for values in (network, bert))
            features = mixture_features(parts.ngrams, context, candidates, own, left_only)
            features = np.concatenate([features, berts[..., None]], axis=-1)
        else:
            candidates, features = shortlist(parts.ngrams, context, network, left_only)
        found, column = np.nonzero(candidates == tokens[positions[chunk], None])
        rows.append(features[found])
        targets.append(column)
    x, y = np.concatenate(rows), np.concatenate(targets)
    x -= x[np.arange(len(x)), y][:, None]
    start = np.pad(parts.mix(left_only), (0, int(parts.has_bert)))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores, moved = x @ weights, weights - start
        pull = moved / len(x)
        totals = scipy.special.logsumexp(scores, 1, keepdims=True)
        probs, penalty = np.exp(scores - totals), float(pull @ moved) / 2
        gradient = np.tensordot(probs, x, 2) / len(x)
        return totals.mean() + penalty, gradient + pull

    return scipy.optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x
