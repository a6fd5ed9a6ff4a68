"""A word model's logits. This is the only part of detection that needs JAX."""

from collections.abc import Callable, Sequence

import numpy as np

from jaxlang.models.inference import classify, compile_predictor, start_batches
from jaxlang.models.saved import restore_model
from jaxlang.weights import ModelFile

_BATCH = 512


class WordNetwork:
    def __init__(self, file: ModelFile) -> None:
        self.vocabulary, self.max_length = file.vocabulary, file.config.data.max_length
        self.predict = compile_predictor(classify, restore_model(file))

    def start(self, words: Sequence[str]) -> Callable[[], np.ndarray]:
        """Every call runs one shape, which makes the logits batch invariant."""
        tokens = self.vocabulary.encode_words(words, self.max_length)
        return start_batches(self.predict, tokens, size=_BATCH)
