"""From evidence to typos, by a small learned judge.

It knows, for one thing, that a surprising character among other surprising ones is probably part
of a name.
"""

import numpy as np

from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import Suspects
from jaxlang.data.vocabulary import UNK
from jaxlang.weights import under

JUDGE = "judge."
_UNJUDGED_CAUTION = 2.0  # Nats.
_UNJUDGED_THRESHOLD = 0.8


def judged(judge: dict[str, np.ndarray], evidence: np.ndarray) -> np.ndarray:
    """Each rival's log-odds against the typed token. It takes JAX's arrays too, for training."""
    x = ((evidence - judge["mean"]) / judge["scale"]).clip(-5, 5)
    for layer in "12":
        x = (x @ judge[f"kernel{layer}"] + judge[f"bias{layer}"]).clip(0)
    return (x @ judge["kernel3"] + judge["bias3"])[..., 0]


def default_threshold(parts: Parts) -> float:
    return float(parts.arrays.get(f"{JUDGE}threshold", _UNJUDGED_THRESHOLD))


def find_typos(
    parts: Parts, suspects: Suspects | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places, the token that each should hold, and the probability that it should."""
    if suspects is None:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    places, rivals, evidence = suspects
    judge = under(JUDGE, parts.arrays)
    evidence = evidence.astype(np.float64)
    odds = judged(judge, evidence) if "mean" in judge else evidence[..., 0] - _UNJUDGED_CAUTION
    odds = np.where(rivals == UNK, -np.inf, odds)
    chances = np.exp(odds.max(1) - np.logaddexp.reduce(odds, axis=1, initial=0))
    # Each verdict takes the neighbours as typed, so of two in a row only the surer can stand.
    touching, kept = np.diff(places) == 1, np.ones(len(places), bool)
    kept[:-1] &= ~touching | (chances[:-1] >= chances[1:])
    kept[1:] &= ~touching | (chances[1:] > chances[:-1])
    return places[kept], rivals[np.arange(len(places)), odds.argmax(1)][kept], chances[kept]
