"""How frequencies, dictionaries and the network combine into one opinion of a word."""

import math
from typing import NamedTuple

import numpy as np


class Blend(NamedTuple):
    """The defaults were fitted by `python -m benchmarks.detector.fit_blend`."""

    frequency_power: float = 0.62
    network_power: float = 0.1
    dictionary_bonus: float = 0.91
    # A list that lacks a word says only that it is rare: these give the log of how rare.
    unlisted_short: float = -17.43
    unlisted_long: float = -18.21
    unlisted_network_power: float = 0.79
    unlisted_dictionary_bonus: float = 2.58
    # For common words the lists are precise, and frequency alone takes over.
    common_from: float = -7.59
    common_power: float = 1.09

    def unlisted(self, short_list: np.ndarray) -> np.ndarray:
        return np.where(short_list, np.float32(self.unlisted_short), np.float32(self.unlisted_long))

    def scores(
        self,
        frequency: np.ndarray,
        in_dictionary: np.ndarray,
        network: np.ndarray,
        short_list: np.ndarray,
    ) -> np.ndarray:
        """Log-probabilities up to a constant. `network` holds the network's log-probabilities."""
        guess = (
            self.unlisted_network_power * network + self.unlisted_dictionary_bonus * in_dictionary
        )
        usage = np.log(frequency + np.exp(np.maximum(self.unlisted(short_list) + guess, -80)))
        others = self.network_power * network + self.dictionary_bonus * in_dictionary
        highest = frequency.max(1, keepdims=True)
        common = highest / (highest + math.exp(self.common_from))
        return (1 - common) * (
            self.frequency_power * usage + others
        ) + common * self.common_power * usage

    def for_unknown_words(self, short_list: np.ndarray) -> dict[str, np.ndarray]:
        """With no frequency and no dictionary, `scores` is linear in the network's logits."""
        scale = self.network_power + self.frequency_power * self.unlisted_network_power
        bias = self.frequency_power * self.unlisted(short_list)
        return {"unknown.scale": np.array([scale], np.float32), "unknown.bias": bias}
