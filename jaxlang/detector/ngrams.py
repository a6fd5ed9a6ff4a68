"""The n-gram model, which scores the words that the lexicon lacks from their spelling.

It sums an embedding of each of a word's character 1- to 5-grams, and reads the sum with an MLP.
Every number in it is a whole one that float32 holds exactly, so a word's result is the same in any
batch and with any BLAS.
"""

from functools import cached_property

import numpy as np

from jaxlang.detector.packing import inflate
from jaxlang.detector.strings import BASE, Strings
from jaxlang.weights import under

PREFIX = "ngrams."  # Of the arrays in a model file.
ORDER, LONGEST, WIDTH = 5, 24, 32
MOST_ACTIVATION = 511
_EDGE = 1  # Stands before and after a word. 0 is padding.
_BLOCK = 512


def ngram_buckets(words: Strings, buckets: int) -> np.ndarray:
    """[n-gram, word]: each n-gram's row among `buckets`, a power of two. Row 0 is padding."""
    lengths = np.minimum(words.lengths, LONGEST)
    positions = np.arange(-1, lengths.max() + 1)[:, None]
    letters = words.points.take(words.starts + positions, mode="clip").astype(np.uint32)
    letters *= positions < lengths
    letters[0] = letters[lengths + 1, np.arange(len(words))] = _EDGE
    present, hashes, rows = letters != 0, letters, []
    for order in range(ORDER):
        hashes = (hashes[:-1] + letters[order:] if order else letters) * np.uint32(BASE)
        rows.append((hashes >> 33 - buckets.bit_length()) * present[order:])
    return np.concatenate(rows)


def length_scale(lengths: np.ndarray) -> np.ndarray:
    """What a word's sum is multiplied by, to keep long and short words in one range."""
    return np.sqrt(2 / (np.minimum(lengths, LONGEST) + 1), dtype=np.float32)


class NgramModel:
    """Scores spelling.

    Args:
        arrays: A model file's.
    """

    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self._arrays = under(PREFIX, arrays)

    @cached_property
    def _weights(self) -> dict[str, np.ndarray]:
        table = inflate(self._arrays["table"]).view(np.int8).reshape(-1, WIDTH)
        floats = {n: a.astype(np.float32) for n, a in self._arrays.items() if n != "table"}
        return floats | {"table": table}

    def logits(self, words: Strings, scripts: np.ndarray) -> np.ndarray:
        """[word, column], in nats, and -inf where the script has no language. The last is noise."""
        weights, lengths = self._weights, words.lengths
        table = weights["table"]
        logits = np.empty((len(words), weights["output"].shape[1]), np.float32)
        by_length = np.minimum(lengths, LONGEST).astype(np.uint8).argsort(kind="stable")
        for start in range(0, len(words), _BLOCK):
            rows = by_length[start : start + _BLOCK]
            sums = table.take(ngram_buckets(words[rows], len(table)), axis=0).sum(0, np.int16)
            hidden = np.rint(sums * length_scale(lengths[rows])[:, None]) @ weights["hidden"]
            hidden *= weights["hidden_scale"]
            hidden += weights["hidden_bias"]
            np.rint(hidden.clip(0, MOST_ACTIVATION, out=hidden), out=hidden)
            logits[rows] = hidden @ weights["output"]
        logits *= weights["output_scale"]
        logits += weights["output_bias"].take(scripts, axis=0)
        return logits
