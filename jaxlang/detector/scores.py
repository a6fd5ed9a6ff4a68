"""What a scorer gives for a batch of texts, and the answers that follow from it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from jaxlang.detector.language_set import LanguageSet
from jaxlang.predictions import Candidate


class Scores(NamedTuple):
    """Texts' scores. A column's language depends on the text's script."""

    log_probs: np.ndarray  # [text, column], up to a constant; -inf where ruled out.
    names: np.ndarray  # [script, column]
    scripts: np.ndarray

    @classmethod
    def among(cls, allowed: LanguageSet, log_likelihoods: np.ndarray) -> "Scores":
        """From a column for each allowed language, whatever the script."""
        names, scripts = np.array([allowed.names], object), np.zeros(len(log_likelihoods), np.intp)
        return cls(log_likelihoods + allowed.log_priors, names, scripts)

    def _probabilities(self) -> np.ndarray:
        """All zero in a row where every language is ruled out."""
        best = self.log_probs.max(1, keepdims=True, initial=-1e30)
        odds = np.exp(self.log_probs - best, dtype=np.float64)
        return odds / np.maximum(odds.sum(1, keepdims=True), 1)

    def best(self, min_confidence: float) -> list[str | None]:
        """Each text's top language; None if all are ruled out, or it is below `min_confidence`."""
        columns = self.log_probs.argmax(1)
        names = self.names[self.scripts, columns]
        names[self.log_probs[np.arange(len(columns)), columns] == -np.inf] = None
        if min_confidence:
            names[self._probabilities().max(1) < min_confidence] = None
        answers: list[str | None] = names.tolist()
        return answers

    def ranked(self, top_k: int | None) -> list[list[Candidate]]:
        """Each text's languages that are not ruled out, likeliest first."""
        if top_k == 1:
            order = self.log_probs.argmax(1, keepdims=True)
        else:
            order = np.argsort(-self.log_probs, axis=1, kind="stable")[:, :top_k]
        names = self.names[self.scripts[:, None], order].tolist()
        probs = np.take_along_axis(self._probabilities(), order, 1).tolist()
        counts = np.isfinite(np.take_along_axis(self.log_probs, order, 1)).sum(1).tolist()
        rows = zip(names, probs, counts, strict=True)
        return [list(map(Candidate, values[:count], ps)) for values, ps, count in rows]


class WordCosts(NamedTuple):
    """The words of one text."""

    starts: np.ndarray
    ends: np.ndarray
    costs: np.ndarray  # [word, allowed language], in nats; inf where the script rules it out.


class Scorer(Protocol):
    """What each kind of model file is read through."""

    def scores(self, texts: Sequence[str], allowed: LanguageSet) -> Iterator[Scores]: ...

    def word_costs(self, text: str, allowed: LanguageSet) -> WordCosts: ...
