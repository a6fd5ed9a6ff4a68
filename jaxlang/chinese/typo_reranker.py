"""Small networks that turn an edit's features into the log-odds that it is right.

They learn, for one thing, that a surprising character among other surprising ones is probably part
of a name.
"""

import numpy as np

from jaxlang.chinese.edits import Edits
from jaxlang.weights import under

# The prefixes of their arrays in a model file. They run in this order.
SUBSTITUTIONS, ALL_EDITS, WITH_BERT = "judge.", "rerank.", "large."
_THRESHOLD, _PLAIN_THRESHOLD = 0.75, 0.8


def forward(weights: dict[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    """`skip` is a residual connection from the features. Training passes JAX arrays."""
    x = ((features - weights["mean"]) / weights["scale"]).clip(-5, 5)
    for layer in "12":
        x = (x @ weights[f"kernel{layer}"] + weights[f"bias{layer}"]).clip(0)
    log_odds = (x @ weights["kernel3"] + weights["bias3"])[..., 0]
    return log_odds + features.clip(-5, 5) @ weights["skip"] if "skip" in weights else log_odds


def has_reranker(arrays: dict[str, np.ndarray], prefix: str) -> bool:
    return f"{prefix}mean" in arrays


def default_threshold(arrays: dict[str, np.ndarray]) -> float:
    """A file with only the first reranker may store its own. Without any, scores are rough."""
    if has_reranker(arrays, ALL_EDITS):
        return _THRESHOLD
    return float(arrays.get(f"{SUBSTITUTIONS}threshold", _PLAIN_THRESHOLD))


def rerank(arrays: dict[str, np.ndarray], prefix: str, features: np.ndarray) -> np.ndarray:
    """In float64 and rounded, since BLAS sums in an order that depends on the batch."""
    return forward(under(prefix, arrays), features.astype(np.float64)).round(5)


def best_of_touching(edits: Edits) -> Edits:
    """Each score takes the neighbours as typed, so of edits that touch only the best can stand."""
    taken, kept = set[int](), []
    for i in np.argsort(-edits.log_odds, kind="stable").tolist():
        edges = range(edits.starts[i], edits.ends[i] + 1)
        if taken.isdisjoint(edges):
            taken.update(edges)
            kept.append(i)
    return edits.take(np.array(sorted(kept, key=lambda i: edits.starts[i]), int))
