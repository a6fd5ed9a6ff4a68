"""Dividing a text into stretches of one language."""

from itertools import groupby

import numpy as np

from jaxlang.detector.aggregate import Ballot
from jaxlang.detector.lexicon import NAT
from jaxlang.detector.scorer import NetworkEvidence
from jaxlang.detector.strings import Strings
from jaxlang.predictions import Span

# In nats. Writers change language more readily at a colon or a quotation mark.
_SWITCH, _SWITCH_AT_PUNCTUATION = 9.0, 5.0


def find_spans(text: str, evidence: NetworkEvidence, ballot: Ballot) -> list[Span]:
    located = list(evidence.located(text))
    if not located:
        return []
    starts, ends, words = zip(*located, strict=True)
    votes, impossible = ballot.votes(evidence.penalties(Strings.of(words)))
    # A last column stands for no language: it takes the words that no other can.
    costs = np.where(
        np.c_[impossible, ~impossible.all(1)], np.inf, np.pad(votes, ((0, 0), (0, 1))) / NAT
    )
    gaps = (text[end:start] for end, start in zip(ends, starts[1:], strict=False))
    switches = [_SWITCH_AT_PUNCTUATION if gap.strip(" '’-") else _SWITCH for gap in gaps]
    labels = cheapest_labels(costs, np.r_[0, switches][:, None] - np.r_[ballot.log_priors, 0])
    spans = []
    for label, run in groupby(range(len(words)), labels.__getitem__):
        if label < len(ballot.names):
            places = list(run)
            spans.append(Span(starts[places[0]], ends[places[-1]], ballot.names[label]))
    return spans


def cheapest_labels(costs: np.ndarray, entry_costs: np.ndarray) -> np.ndarray:
    """Viterbi's algorithm. Both arrays have a row for each item and a column for each label.

    >>> costs = np.array([[0, 9], [2, 0], [0, 9], [9, 0]])
    >>> cheapest_labels(costs, np.full((4, 2), 3)).tolist()
    [0, 0, 0, 1]
    """
    stayed, leaders = np.ones(costs.shape, bool), np.zeros(len(costs), np.intp)
    totals = costs[0] + entry_costs[0]
    for i in range(1, len(costs)):
        leaders[i] = totals.argmin()
        entered = totals[leaders[i]] + entry_costs[i]
        stayed[i] = totals <= entered
        totals = np.minimum(totals, entered) + costs[i]
    labels, label = np.empty(len(costs), np.intp), totals.argmin()
    for i in reversed(range(len(costs))):
        labels[i] = label
        label = label if stayed[i, label] else leaders[i]
    return labels
