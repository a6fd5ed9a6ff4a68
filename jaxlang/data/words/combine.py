"""How the scores of a text's words add up."""

import numpy as np

# Any word may be a name or a quotation, so none counts for more than this against a label.
MOST_PENALTY = 10  # In nats.
# The words of one text are not independent: n of them count as n ** (1 - this).
OVERLAP = 0.1


def combine_words(logits: np.ndarray) -> np.ndarray:
    """A text's log-probabilities, up to a constant, from its words' logits [words, labels]."""
    relative = logits - logits.max(1, keepdims=True)
    return np.maximum(relative, -MOST_PENALTY).sum(0) * np.float32(len(logits) ** -OVERLAP)
