"""Adding up words' penalties into a text's scores, among the allowed languages."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jaxlang.data.words.combine import MOST_PENALTY, OVERLAP
from jaxlang.detector.lexicon import IMPOSSIBLE, NAT
from jaxlang.errors import JaxlangError
from jaxlang.predictions import Candidate

Languages = Iterable[str] | None
Priors = Mapping[str, float] | None

_NAMES_SHOWN = 50


class LanguageSet(NamedTuple):
    """The languages that a call allows, with their indices in the model and their priors."""

    names: list[str]
    columns: np.ndarray
    log_priors: np.ndarray

    def relative_penalties(self, penalties: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each word's penalties against its best allowed language, and which are impossible."""
        penalties = penalties.take(self.columns, axis=1)
        relative = penalties - penalties.min(1, keepdims=True)
        return np.minimum(relative, MOST_PENALTY * NAT, out=relative), penalties == IMPOSSIBLE

    def scores(self, penalties: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """`combine_words` in whole numbers, for texts of `counts` words; -inf if ruled out."""
        relative, impossible = self.relative_penalties(penalties)
        (rows,) = counts.nonzero()
        scale = np.array(-1 / NAT, np.float32)
        if len(relative) > len(rows):
            starts = (counts.cumsum() - counts)[rows]
            scored_words = np.add.reduceat(~impossible.all(1), starts, dtype=np.int32)
            scale = scale * np.maximum(scored_words, 1).astype(np.float32)[:, None] ** -OVERLAP
            relative = np.add.reduceat(relative, starts, dtype=np.int32).astype(np.float32)
            impossible = np.logical_and.reduceat(impossible, starts)
        scores = np.full((len(counts), len(self.names)), -np.inf, np.float32)
        scores[rows] = np.where(impossible, -np.inf, relative * scale + self.log_priors)
        return scores

    def best(self, scores: np.ndarray, min_confidence: float) -> list[str | None]:
        """Each row's top language; None if all are ruled out, or it is below `min_confidence`."""
        answered = scores.max(1) > -np.inf
        if min_confidence:
            answered &= _softmax(scores).max(1) >= min_confidence
        names = [*self.names, None]
        return [names[best] for best in np.where(answered, scores.argmax(1), -1).tolist()]

    def ranked(self, scores: np.ndarray, top_k: int | None) -> list[list[Candidate]]:
        """Each row's languages that are not ruled out, likeliest first."""
        if top_k == 1:
            order = scores.argmax(1, keepdims=True)
        else:
            order = np.argsort(-scores, axis=1, kind="stable")[:, :top_k]
        names = np.array(self.names, object)[order].tolist()
        probs = np.take_along_axis(_softmax(scores), order, 1).tolist()
        rows = zip(names, probs, np.isfinite(scores).sum(1).tolist(), strict=True)
        return [list(map(Candidate, values[:count], ps)) for values, ps, count in rows]


def _softmax(scores: np.ndarray) -> np.ndarray:
    """All zero in a row where every language is ruled out."""
    odds = np.exp(scores - scores.max(1, keepdims=True, initial=-1e30), dtype=np.float64)
    return odds / np.maximum(odds.sum(1, keepdims=True), 1)


def language_set(labels: tuple[str, ...], languages: Languages, priors: Priors) -> LanguageSet:
    if isinstance(languages, str):
        languages = [languages]
    wanted = labels if languages is None else tuple(languages)
    return _language_set(labels, wanted, tuple(priors.items()) if priors else ())


@lru_cache(64)
def _language_set(
    labels: tuple[str, ...], wanted: tuple[str, ...], priors: tuple[tuple[str, float], ...]
) -> LanguageSet:
    weights, chosen = dict(priors), set(wanted)
    column_of = {name: column for column, name in enumerate(labels)}
    if unknown := [name for name in (*wanted, *weights) if name not in column_of]:
        known = ", ".join(labels[:_NAMES_SHOWN]) + (", …" if labels[_NAMES_SHOWN:] else "")
        raise JaxlangError(f"unknown language {unknown[0]!r}; this model has {known}")
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise JaxlangError("a prior must be a number, 0 or more")
    names = [name for name in labels if name in chosen and weights.get(name, 1) > 0]
    if not names:
        raise JaxlangError("no language is left to choose from")
    logs = np.log([weights.get(name, 1.0) for name in names]).astype(np.float32)
    return LanguageSet(names, np.array([column_of[name] for name in names]), logs - logs.max())
