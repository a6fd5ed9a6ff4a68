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


def passage_around(bounds: np.ndarray, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each position's passage starts and ends."""
    following = np.searchsorted(bounds, positions, side="right")
    return bounds[following - 1], bounds[following]


def window_starts(
    bounds: np.ndarray, positions: np.ndarray, lead: np.ndarray | int, window: int
) -> tuple[np.ndarray, np.ndarray]:
    """Starts `lead` before each position, moved to fit in its passage; and the passages' ends."""
    first, ends = passage_around(bounds, positions)
    return _fitted(positions - lead, first, ends, window), ends


def _fitted(starts: np.ndarray, first: np.ndarray, ends: np.ndarray, window: int) -> np.ndarray:
    latest = ends - window
    return starts.clip(max=latest).clip(first)


def around(tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, reach: int) -> np.ndarray:
    """A row of the tokens within `reach` of each position, padded beyond its passage."""
    first, ends = passage_around(bounds, positions)
    indices = positions[:, None] + np.arange(-reach, reach + 1)
    inside = (first[:, None] <= indices) & (indices < ends[:, None])
    return np.where(inside, tokens.take(indices, mode="clip"), PAD)


def cut_windows(
    tokens: np.ndarray, starts: np.ndarray, ends: np.ndarray, window: int
) -> np.ndarray:
    """`window` tokens from each start, padded where its passage ends sooner."""
    positions = starts[:, None] + np.arange(window)
    last = ends[:, None] - 1
    rows = tokens[positions.clip(max=last)]
    return np.where(positions <= last, rows, PAD).astype(np.int32)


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
        starts = first + (numbers - before) % self._distinct(ends - first) * self.stride
        return cut_windows(tokens, _fitted(starts, first, ends, self.window), ends, self.window)
