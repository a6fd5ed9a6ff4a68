"""How frequencies, dictionaries and the network combine into one opinion of a word."""

from typing import NamedTuple

import numpy as np


class Blend(NamedTuple):
    """The defaults were fitted by `python -m benchmarks.detector.fit_blend`."""

    frequency_power: float = 0.53
    network_power: float = 0.11
    dictionary_bonus: float = 1.25
    # A list that lacks a word says only that it is rare: these give the log of how rare.
    unlisted_short: float = -17.01
    unlisted_long: float = -17.91
    unlisted_network_power: float = 0.91
    unlisted_dictionary_bonus: float = 1.6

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
        return (
            self.frequency_power * usage
            + self.network_power * network
            + self.dictionary_bonus * in_dictionary
        )

    def for_unknown_words(self, short_list: np.ndarray) -> dict[str, np.ndarray]:
        """With no frequency and no dictionary, `scores` is linear in the network's logits."""
        scale = self.network_power + self.frequency_power * self.unlisted_network_power
        bias = self.frequency_power * self.unlisted(short_list)
        return {"unknown.scale": np.array([scale], np.float32), "unknown.bias": bias}
