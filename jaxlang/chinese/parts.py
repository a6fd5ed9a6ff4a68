"""What a Chinese model file holds beside the network. Each part is opened when first needed.

A plain cloze run has only the network, and gets a neutral stand-in for each of the others.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from jaxlang.chinese.confusion_sets import ConfusionSets, build_confusion_sets
from jaxlang.chinese.ngrams import NGrams
from jaxlang.chinese.readings import Readings
from jaxlang.data.vocabulary import SPECIAL_TOKENS, zipf_weights
from jaxlang.weights import ModelFile

if TYPE_CHECKING:
    from jaxlang.chinese.network import Network


class Parts:
    def __init__(self, file: ModelFile) -> None:
        self.file, self.vocabulary, self.arrays = file, file.vocabulary, file.weights

    @cached_property
    def network(self) -> "Network":
        from jaxlang.chinese.network import Network

        return Network(self.file)

    @cached_property
    def ngrams(self) -> NGrams:
        if ngrams := NGrams.from_arrays(self.arrays):
            return ngrams
        zipf = zipf_weights(len(self.vocabulary))
        return NGrams(np.log(zipf / zipf.sum()), np.zeros(len(zipf), np.uint8), [])

    @cached_property
    def readings(self) -> Readings:
        return Readings.from_arrays(self.arrays) or Readings.estimate(self.vocabulary)

    @cached_property
    def confusion_sets(self) -> ConfusionSets:
        stored = ConfusionSets.from_arrays(self.arrays, len(self.vocabulary))
        return stored or build_confusion_sets(
            self.vocabulary, np.exp(self.ngrams.unigrams), self.readings
        )

    def mix(self, left_only: bool) -> np.ndarray:
        """The weight of each of a candidate's `mixture_features`."""
        network_alone = np.eye(self.ngrams.reach + 3)[0]
        return self.arrays.get(mix_name(left_only), network_alone)

    def spell(self, tokens: np.ndarray) -> str:
        return "".join(self.vocabulary.characters[token - SPECIAL_TOKENS] for token in tokens)


def mix_name(left_only: bool) -> str:
    return "mix.next" if left_only else "mix.cloze"
