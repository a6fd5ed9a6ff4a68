"""A classifier applied to texts. `eval` and the predictor both answer through this."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from jaxlang.data.tokeniser import Tokeniser
from jaxlang.data.words.combine import combine_words
from jaxlang.models.inference import classify, compile_predictor, in_batches

BATCH = 512  # Every call runs this one shape, which makes the logits batch invariant.


class TextClassifier:
    def __init__(self, model: Any, tokeniser: Tokeniser) -> None:
        self.predict, self.tokeniser = compile_predictor(classify, model), tokeniser

    def scores(self, texts: Sequence[str], columns: np.ndarray) -> Iterator[np.ndarray]:
        """Scores the texts a batch at a time, so that many labels take little memory.

        Args:
            texts: As typed.
            columns: The indices of the labels to choose from.

        Yields:
            Log-probabilities up to a constant, [texts, columns]; -inf if the text has no character
            that the model knows.
        """
        for start in range(0, len(texts), BATCH):
            tokens, counts = self.tokeniser.encode(texts[start : start + BATCH])
            scores = np.full((len(counts), len(columns)), -np.inf, np.float32)
            if len(tokens):
                logits = in_batches(self.predict, tokens, size=BATCH).take(columns, axis=1)
                starts = counts.cumsum() - counts
                scores[counts == 1] = logits[starts[counts == 1]]
                for row in np.flatnonzero(counts > 1):
                    scores[row] = combine_words(logits[starts[row] :][: counts[row]])
            yield scores
