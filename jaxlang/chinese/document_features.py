"""What the rest of a document says about an edit that was scored within its own line.

A spelling that the writer repeats in different sentences is probably a term. And a reranker learns
from text with a typo in every other sentence, while a published page may have none at all.
"""

from typing import NamedTuple

import numpy as np
import scipy.special

from jaxlang.chinese.edits import Edits, Windows, as_edited, as_typed
from jaxlang.chinese.ngrams import NGrams, pair
from jaxlang.data.corpus.holdout import run_hashes

_CONTEXT = 8  # Occurrences with this many tokens around them in common count once.
_REPEATED, _SUPPORTED = 2.0, 0.5  # Nats for each e-fold in the count of a spelling.
_TRAINING_RATE = 0.006  # Of characters, the typos that a reranker finds where it was trained.
_PRIOR_TYPOS = 4.0  # That rate counts as much as a text with this many typos.
_MOST_CAUTION = 1.5  # Nats.


class Bigrams(NamedTuple):
    """A bigram of each sort for each edit."""

    removed: np.ndarray  # The oddest that the edit removes.
    made: np.ndarray  # The firmest that it makes.
    replaced: np.ndarray  # What stood in the place of that one.


def telling_bigrams(
    ngrams: NGrams, tokens: np.ndarray, bounds: np.ndarray, edits: Edits
) -> Bigrams:
    def choose(windows: Windows, sign: int) -> np.ndarray:
        first, second = windows.rows[:, :-1], windows.rows[:, 1:]
        touching = np.arange(first.shape[1]) <= windows.lengths[:, None]
        return np.where(touching, sign * ngrams.bigram_gains(first, second), -np.inf).argmax(1)

    def at(windows: Windows, columns: np.ndarray) -> np.ndarray:
        return pair(*(windows.rows[np.arange(len(columns)), columns + i] for i in (0, 1)))

    typed, edited = (view(tokens, bounds, edits, 1) for view in (as_typed, as_edited))
    oddest, firmest = choose(typed, -1), choose(edited, 1)
    counterpart = np.where(typed.lengths == edited.lengths, firmest, oddest)
    return Bigrams(at(typed, oddest), at(edited, firmest), at(typed, counterpart))


def _occurrences(tokens: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    bigrams = pair(tokens[:-1], tokens[1:])
    positions = np.flatnonzero(np.isin(bigrams, wanted))
    contexts = run_hashes(np.pad(tokens, _CONTEXT // 2 - 1), _CONTEXT)[positions]
    distinct = positions[np.unique(contexts, return_index=True)[1]]
    found = np.sort(bigrams[distinct])
    return found.searchsorted(wanted, side="right") - found.searchsorted(wanted)


def in_document(log_odds: np.ndarray, bigrams: Bigrams, tokens: np.ndarray, han: int) -> np.ndarray:
    """The edits' log-odds, given the document's `tokens`, of which `han` are Han characters."""
    removed, made, replaced = _occurrences(tokens, np.stack(bigrams))
    # Two of a kind are as often a habit as a term, so the second costs little.
    repeats = np.log(np.maximum(removed - 0.7, 1))
    # A common word may be typed for a rarer one, so its other uses say less.
    repeats = np.maximum(repeats, np.log(np.maximum(replaced - made - 0.7, 1)) / 3)
    log_odds = log_odds - _REPEATED * repeats + _SUPPORTED * np.log1p(made).clip(max=repeats + 1)
    shift = 0.0
    for _ in range(5):  # Expectation-maximisation, for the document's own rate of typos.
        typos = scipy.special.expit(log_odds + shift).sum()
        ratio = (_PRIOR_TYPOS + typos) / (_PRIOR_TYPOS + _TRAINING_RATE * han)
        shift = np.clip(np.log(ratio), -_MOST_CAUTION, 0)
    return log_odds + shift
