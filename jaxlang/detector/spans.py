"""Dividing a text into stretches of one language."""

from itertools import groupby

import numpy as np

from jaxlang.detector.aggregate import LanguageSet
from jaxlang.detector.lexicon import NAT
from jaxlang.detector.scorer import Scorer
from jaxlang.detector.strings import Strings
from jaxlang.predictions import Span

# In nats. Writers change language more readily at a colon or a quotation mark.
_SWITCH, _SWITCH_AT_PUNCTUATION = 9.0, 5.0


def find_spans(text: str, scorer: Scorer, allowed: LanguageSet) -> list[Span]:
    located = list(scorer.located(text))
    if not located:
        return []
    starts, ends, words = zip(*located, strict=True)
    penalties, impossible = allowed.relative_penalties(scorer.penalties(Strings.of(words)))
    # A last column stands for no language: it takes the words that no other can.
    costs = np.where(
        np.c_[impossible, ~impossible.all(1)], np.inf, np.pad(penalties, ((0, 0), (0, 1))) / NAT
    )
    gaps = (text[end:start] for end, start in zip(ends, starts[1:], strict=False))
    switches = [_SWITCH_AT_PUNCTUATION if gap.strip(" '’-") else _SWITCH for gap in gaps]
    labels = viterbi(costs, np.r_[0, switches][:, None] - np.r_[allowed.log_priors, 0])
    spans = []
    for label, run in groupby(range(len(words)), labels.__getitem__):
        if label < len(allowed.names):
            members = list(run)
            spans.append(Span(starts[members[0]], ends[members[-1]], allowed.names[label]))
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
