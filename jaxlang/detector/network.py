"""The logits of a detector's network. JAX is imported only with this module."""

from collections.abc import Sequence

import numpy as np

from jaxlang.models.inference import classify, compile_predictor, in_batches
from jaxlang.models.saved import restore_model
from jaxlang.models.text_classifier import BATCH
from jaxlang.weights import ModelFile


class WordNetwork:
    """Compiles the network.

    Args:
        file: A detector's model file.
    """

    def __init__(self, file: ModelFile) -> None:
        self.vocabulary, self.max_length = file.vocabulary, file.config.data.length
        self.predict = compile_predictor(classify, restore_model(file))

    def logits(self, words: Sequence[str]) -> np.ndarray:
        """[word, label], for normalised words."""
        tokens = self.vocabulary.encode_words(words, self.max_length)
        return in_batches(self.predict, tokens, size=BATCH)
