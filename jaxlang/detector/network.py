"""The network's logits for the words that no lexicon has."""

from collections.abc import Callable, Sequence

import numpy as np

from jaxlang.models.inference import classify, compile_predictor, start_batches
from jaxlang.models.saved import restore_model
from jaxlang.models.text_classifier import BATCH
from jaxlang.weights import ModelFile


class WordNetwork:
    def __init__(self, file: ModelFile) -> None:
        self.vocabulary, self.max_length = file.vocabulary, file.config.data.length
        self.predict = compile_predictor(classify, restore_model(file))

    def start(self, words: Sequence[str]) -> Callable[[], np.ndarray]:
        """Queues normalised words on the device. The result waits for their logits."""
        tokens = self.vocabulary.encode_words(words, self.max_length)
        return start_batches(self.predict, tokens, size=BATCH)
