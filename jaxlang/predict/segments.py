"""The cheapest labelling of a sequence, where starting a run of a label has a price."""

import numpy as np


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
