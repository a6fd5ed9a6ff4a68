"""A word model's opinion of words. This is the only part of detection that needs JAX."""

from collections.abc import Sequence

import numpy as np

from jaxlang.models.inference import classify, compile_predictor, in_batches
from jaxlang.models.saved import restore_model
from jaxlang.weights import ModelFile

_BATCH = 256


class WordNetwork:
    def __init__(self, file: ModelFile) -> None:
        self.vocabulary, self.max_length = file.vocabulary, file.config.data.max_length
        self.predict = compile_predictor(classify, restore_model(file))

    def logits(self, words: Sequence[str]) -> np.ndarray:
        """Every call runs one shape, so a word's logits never depend on its company."""
        return in_batches(
            self.predict, self.vocabulary.encode_words(words, self.max_length), size=_BATCH
        )
