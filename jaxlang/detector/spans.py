"""Dividing a text into stretches of one language."""

from collections.abc import Iterator
from functools import reduce
from itertools import groupby

import numpy as np

from jaxlang.detector.language_set import LanguageSet
from jaxlang.detector.scores import Scorer
from jaxlang.detector.texts import pieces
from jaxlang.predictions import Span

# In nats. Writers change language more readily at a colon or a quotation mark.
_SWITCH, _SWITCH_AT_PUNCTUATION = 9.0, 5.0


def _labelled_words(text: str, scorer: Scorer, allowed: LanguageSet) -> Iterator[tuple[int, ...]]:
    """Each word's start, end, and position in `allowed`, or one past them for no language."""
    for offset, piece in pieces(text):
        starts, ends, costs = scorer.word_costs(piece, allowed)
        if not len(costs):
            continue
        # A last column takes the words that no language can.
        costs = np.c_[costs, np.where(np.isfinite(costs).any(1), np.inf, 0)]
        gaps = (piece[end:start] for end, start in zip(ends, starts[1:], strict=False))
        switches = [_SWITCH_AT_PUNCTUATION if gap.strip(" '’-") else _SWITCH for gap in gaps]
        labels = viterbi(costs, np.r_[0, switches][:, None] - np.r_[allowed.log_priors, 0])
        yield from zip(
            (starts + offset).tolist(), (ends + offset).tolist(), labels.tolist(), strict=True
        )


def find_spans(text: str, scorer: Scorer, allowed: LanguageSet) -> list[Span]:
    spans = []
    for label, run in groupby(_labelled_words(text, scorer, allowed), lambda word: word[2]):
        start, end, _ = reduce(lambda span, word: (span[0], *word[1:]), run)
        if label < len(allowed.names):
            spans.append(Span(start, end, allowed.names[label]))
    return spans


def viterbi(costs: np.ndarray, entry_costs: np.ndarray) -> np.ndarray:
    """The labels of least total cost. Both arrays are [items, labels].

    >>> costs = np.array([[0, 9], [2, 0], [0, 9], [9, 0]])
    >>> viterbi(costs, np.full((4, 2), 3)).tolist()
    [0, 0, 0, 1]
    """
    stayed, best_previous = np.ones(costs.shape, bool), np.zeros(len(costs), np.intp)
    totals = costs[0] + entry_costs[0]
    for i in range(1, len(costs)):
        best_previous[i] = totals.argmin()
        entered = totals[best_previous[i]] + entry_costs[i]
        stayed[i] = totals <= entered
        totals = np.minimum(totals, entered) + costs[i]
    labels, label = np.empty(len(costs), np.intp), totals.argmin()
    for i in reversed(range(len(costs))):
        labels[i] = label
        label = label if stayed[i, label] else best_previous[i]
    return labels
