"""What a Chinese model file holds beside the network. Each part is opened when first needed.

A plain cloze run has only the network, and gets a neutral stand-in for each of the others.
"""

import copy
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from jaxlang.chinese.bert_checkpoint import Checkpoint
from jaxlang.chinese.confusion_sets import ConfusionSets, build_confusion_sets
from jaxlang.chinese.error_counts import ErrorCounts
from jaxlang.chinese.lexicon import Lexicon
from jaxlang.chinese.ngrams import NGrams
from jaxlang.chinese.readings import Readings
from jaxlang.data.corpus.normalise import is_han
from jaxlang.data.vocabulary import SPECIAL_TOKENS, zipf_weights
from jaxlang.weights import ModelFile

if TYPE_CHECKING:
    from jaxlang.chinese.bert_passes import Bert
    from jaxlang.chinese.network import Network


class Parts:
    def __init__(self, file: ModelFile, checkpoint: Checkpoint | None = None) -> None:
        self.file, self.vocabulary, self.arrays = file, file.vocabulary, file.weights
        self._checkpoint, self.has_bert = checkpoint, checkpoint is not None

    @cached_property
    def bert(self) -> "Bert":
        from jaxlang.chinese.bert_passes import Bert

        assert self._checkpoint is not None
        return Bert(self._checkpoint, self.vocabulary)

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

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon.from_arrays(self.arrays)

    @cached_property
    def error_counts(self) -> ErrorCounts:
        return ErrorCounts.from_arrays(self.arrays)

    @cached_property
    def is_han(self) -> np.ndarray:
        return np.pad(is_han(self.vocabulary.characters), (SPECIAL_TOKENS, 0))

    @cached_property
    def sounds(self) -> np.ndarray:
        return self.readings.usual_syllables(len(self.vocabulary))

    def mix(self, left_only: bool) -> np.ndarray:
        """The weight of each of a candidate's `mixture_features`."""
        network_alone = np.eye(self.ngrams.reach + 3)[0]
        return self.arrays.get(mix_name(left_only), network_alone)

    def with_tables(self, tables: dict[str, np.ndarray]) -> "Parts":
        """A copy that has other confusion sets and error counts, and shares all else."""
        other = copy.copy(self)
        other.network, other.ngrams, other.lexicon = self.network, self.ngrams, self.lexicon
        if self.has_bert:
            other.bert = self.bert
        other.confusion_sets = ConfusionSets.from_arrays(tables, len(self.vocabulary))  # type: ignore[assignment]
        other.error_counts = ErrorCounts.from_arrays(tables)
        return other

    def spell(self, tokens: np.ndarray) -> str:
        return "".join(self.vocabulary.characters[token - SPECIAL_TOKENS] for token in tokens)


def mix_name(left_only: bool) -> str:
    return "mix.next" if left_only else "mix.cloze"
