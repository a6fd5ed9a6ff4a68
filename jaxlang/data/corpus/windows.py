"""Fixed-length windows over a stream of passages."""

from collections.abc import Sequence

import numpy as np

from jaxlang.data.vocabulary import END, PAD, START, Vocabulary

MARKS = 2


def joined(passages: Sequence[str]) -> str:
    """The passages end to end, with a line break standing in for the mark at each end of each."""
    return "".join(f"\n{passage}\n" for passage in passages)


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """Where each marked passage starts in the stream, and at last where the stream ends."""
    return np.concatenate([[0], np.cumsum(lengths.astype(np.int64) + MARKS)])


def encode_passages(
    passages: Sequence[str], vocabulary: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    """The stream of tokens, and its bounds."""
    tokens = vocabulary.encode(joined(passages))
    bounds = bounds_of(np.fromiter(map(len, passages), np.int64, len(passages)))
    tokens[bounds[:-1]], tokens[bounds[1:] - 1] = START, END
    return tokens, bounds


def passage_around(bounds: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each place's passage starts and ends."""
    following = np.searchsorted(bounds, places, side="right")
    return bounds[following - 1], bounds[following]


def cut_windows(
    tokens: np.ndarray, starts: np.ndarray, ends: np.ndarray, window: int
) -> np.ndarray:
    """`window` tokens from each start, padded where its passage ends sooner."""
    places = starts[:, None] + np.arange(window)
    rows = tokens[np.minimum(places, ends[:, None] - 1)]
    return np.where(places < ends[:, None], rows, PAD).astype(np.int32)


class Windows:
    """Windows `stride` apart in each passage, the last one flush with its end, by number.

    Each of a passage's windows is numbered `repeats` times.
    """

    def __init__(
        self, bounds: np.ndarray, window: int, stride: int, repeats: np.ndarray | int = 1
    ) -> None:
        self.bounds, self.window, self.stride = bounds, window, stride
        self._totals = np.cumsum(self._distinct(np.diff(bounds)) * repeats)

    def _distinct(self, lengths: np.ndarray) -> np.ndarray:
        return -(-np.maximum(lengths - self.window, 0) // self.stride) + 1

    def __len__(self) -> int:
        return int(self._totals[-1])

    def cut(self, tokens: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        passages = np.searchsorted(self._totals, numbers, side="right")
        before = np.where(passages > 0, self._totals[passages - 1], 0)
        first, ends = self.bounds[passages], self.bounds[passages + 1]
        latest = np.maximum(ends - self.window, first)
        starts = np.minimum(
            first + (numbers - before) % self._distinct(ends - first) * self.stride, latest
        )
        return cut_windows(tokens, starts, ends, self.window)
