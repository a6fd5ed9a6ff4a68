"""Adding up words' penalties into a text's scores, among the languages in play."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jaxlang.detector.lexicon import IMPOSSIBLE, NAT
from jaxlang.errors import JaxlangError

Languages = Iterable[str] | None
Priors = Mapping[str, float] | None

# Any word may be a name or a quotation, so none counts for more than this against a language.
_MOST_PENALTY = 10 * NAT
# The words of one text are not independent: n of them count as n ** (1 - this).
_OVERLAP = 0.1


class Ballot(NamedTuple):
    """The languages in play on a call."""

    names: list[str]
    columns: np.ndarray
    log_priors: np.ndarray

    def votes(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties against its best language in play, and which are impossible."""
        penalties = penalties.take(self.columns, axis=1)
        votes = penalties - penalties.min(1, keepdims=True)
        return np.minimum(votes, _MOST_PENALTY, out=votes), penalties == IMPOSSIBLE

    def scores(self, penalties: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """For texts of `counts` words: log-probabilities up to a constant, -inf if ruled out."""
        votes, impossible = self.votes(penalties)
        (rows,) = counts.nonzero()
        scale = np.array(-1 / NAT, np.float32)
        if len(votes) > len(rows):
            starts = (counts.cumsum() - counts)[rows]
            voters = np.add.reduceat(~impossible.all(1), starts, dtype=np.int32)
            scale = scale * np.maximum(voters, 1).astype(np.float32)[:, None] ** -_OVERLAP
            votes = np.add.reduceat(votes, starts, dtype=np.int32).astype(np.float32)
            impossible = np.logical_and.reduceat(impossible, starts)
        scores = np.full((len(counts), len(self.names)), -np.inf, np.float32)
        scores[rows] = np.where(impossible, -np.inf, votes * scale + self.log_priors)
        return scores


def probabilities(scores: np.ndarray) -> np.ndarray:
    """A softmax, which is all zero where every language is ruled out."""
    odds = np.exp(scores - scores.max(1, keepdims=True, initial=-1e30), dtype=np.float64)
    return odds / np.maximum(odds.sum(1, keepdims=True), 1)


def make_ballot(labels: tuple[str, ...], languages: Languages, priors: Priors) -> Ballot:
    if isinstance(languages, str):
        languages = [languages]
    wanted = labels if languages is None else tuple(languages)
    return _ballot(labels, wanted, tuple(priors.items()) if priors else ())


@lru_cache(64)
def _ballot(
    labels: tuple[str, ...], wanted: tuple[str, ...], priors: tuple[tuple[str, float], ...]
) -> Ballot:
    weights = dict(priors)
    if unknown := [name for name in (*wanted, *weights) if name not in labels]:
        raise JaxlangError(f"unknown language {unknown[0]!r}; this model has {', '.join(labels)}")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise JaxlangError("a prior must be a number, 0 or more")
    names = [name for name in labels if name in wanted and weights.get(name, 1) > 0]
    if not names:
        raise JaxlangError("no language is left to choose from")
    logs = np.log([weights.get(name, 1.0) for name in names]).astype(np.float32)
    return Ballot(names, np.array([labels.index(name) for name in names]), logs - logs.max())
