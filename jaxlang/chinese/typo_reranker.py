"""From features to typos, by a small learned reranker.

It knows, for one thing, that a surprising character among other surprising ones is probably part
of a name.
"""

import numpy as np

from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import TypoCandidates
from jaxlang.data.vocabulary import UNK
from jaxlang.weights import under

RERANKER = "judge."
_PLAIN_PENALTY = 2.0  # Nats.
_PLAIN_THRESHOLD = 0.8


def rerank(reranker: dict[str, np.ndarray], features: np.ndarray) -> np.ndarray:
    """Each candidate's log-odds against the typed token. Training passes JAX arrays."""
    x = ((features - reranker["mean"]) / reranker["scale"]).clip(-5, 5)
    for layer in "12":
        x = (x @ reranker[f"kernel{layer}"] + reranker[f"bias{layer}"]).clip(0)
    return (x @ reranker["kernel3"] + reranker["bias3"])[..., 0]


def default_threshold(parts: Parts) -> float:
    return float(parts.arrays.get(f"{RERANKER}threshold", _PLAIN_THRESHOLD))


def find_typos(
    parts: Parts, proposed: TypoCandidates | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions, the token that each should hold, and the probability that it should."""
    if proposed is None:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    positions, candidates, features = proposed
    reranker = under(RERANKER, parts.arrays)
    features = features.astype(np.float64)
    odds = rerank(reranker, features) if "mean" in reranker else features[..., 0] - _PLAIN_PENALTY
    odds = np.where(candidates == UNK, -np.inf, odds)
    probs = np.exp(odds.max(1) - np.logaddexp.reduce(odds, axis=1, initial=0))
    # Each label takes the neighbours as typed, so of two in a row only the surer can stand.
    touching, kept = np.diff(positions) == 1, np.ones(len(positions), bool)
    kept[:-1] &= ~touching | (probs[:-1] >= probs[1:])
    kept[1:] &= ~touching | (probs[1:] > probs[:-1])
    return positions[kept], candidates[np.arange(len(positions)), odds.argmax(1)][kept], probs[kept]
