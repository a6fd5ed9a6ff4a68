"""The languages that a call allows, and their priors."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from jaxlang.detector.languages import LOG_PRIORS, resolve
from jaxlang.errors import JaxlangError

Languages = Iterable[str] | None
Priors = Mapping[str, float] | None

_NAMES_SHOWN = 50


@dataclass(frozen=True, eq=False)
class LanguageSet:
    """The allowed languages, with their indices among the model's labels and their priors."""

    names: list[str]
    indices: np.ndarray
    log_priors: np.ndarray
    by_use: bool  # Whether the widely written languages start ahead.


def language_set(
    labels: tuple[str, ...], languages: Languages, priors: Priors, by_use: bool
) -> LanguageSet:
    """With `by_use`, and no `languages`, the widely written languages start ahead."""
    wanted = (languages,) if isinstance(languages, str) else languages
    wanted = None if wanted is None else tuple(wanted)
    return _language_set(labels, wanted, tuple(priors.items()) if priors else (), by_use)


def _meant(code: str, labels: tuple[str, ...]) -> list[str]:
    if not (meant := resolve(code, labels)):
        known = " ".join(labels[:_NAMES_SHOWN]) + (" …" if labels[_NAMES_SHOWN:] else "")
        raise JaxlangError(f"unknown language {code!r}; this model has {known}")
    return meant


@lru_cache(64)
def _language_set(
    labels: tuple[str, ...],
    wanted: tuple[str, ...] | None,
    priors: tuple[tuple[str, float], ...],
    by_use: bool,
) -> LanguageSet:
    index_of = {name: index for index, name in enumerate(labels)}
    chosen = index_of if wanted is None else {n for code in wanted for n in _meant(code, labels)}
    # A language's own code overrides an alias that covers it.
    ordered = sorted(priors, key=lambda prior: prior[0] in index_of)
    weights = {name: weight for code, weight in ordered for name in _meant(code, labels)}
    if not all(0 <= weight < math.inf for weight in weights.values()):
        raise JaxlangError("a prior must be a number, 0 or more")
    names = [name for name in labels if name in chosen and weights.get(name, 1) > 0]
    if not names:
        raise JaxlangError("no language is left to choose from")
    logs = np.log([float(weights.get(name, 1)) for name in names])
    if by_use := by_use and wanted is None:
        logs += [LOG_PRIORS[name] for name in names]
    indices = np.array([index_of[name] for name in names])
    return LanguageSet(names, indices, (logs - logs.max()).astype(np.float32), by_use)
