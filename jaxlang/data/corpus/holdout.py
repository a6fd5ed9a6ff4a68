"""Choosing validation passages that the training text does not repeat.

Corpora quote and reprint themselves, and a model scores far better on a passage whose twin it
has seen. A passage is held out only if no run of its characters occurs anywhere else.
"""

from pathlib import Path

import numpy as np

from jaxlang.progress import report_progress

_LARGEST_SHARE = 0.05
_CANDIDATES = 20_000
_BLOCK = 1 << 18
_FILTER_BITS = 24


def run_hashes(tokens: np.ndarray, run: int) -> np.ndarray:
    """A hash of each `run` consecutive tokens, built by doubling. `run` is a power of two."""
    hashes, span = tokens.astype(np.uint64), 1
    while span < run:
        hashes = (hashes[:-span] * np.uint64(0x9E3779B97F4A7C15 + 2 * span)) + hashes[span:]
        span *= 2
    return hashes * np.uint64(0xD6E8FEB86659FD93)


def choose_held_out(
    token_file: Path, dtype: str, bounds: np.ndarray, most: int, seed: int
) -> list[int]:
    """The numbers of the passages to validate on."""

    def read(start: int, end: int) -> np.ndarray:
        return np.fromfile(token_file, dtype, end - start, offset=start * np.dtype(dtype).itemsize)

    lengths = np.diff(bounds)
    run = 16 if np.median(lengths) >= 32 else 8
    # A passage shorter than a run always passes, so it counts only where most are that short.
    eligible = np.flatnonzero(lengths >= min(run, np.median(lengths)))
    rng = np.random.default_rng(seed)
    tried = min(max(_CANDIDATES, 4 * most), len(eligible))
    candidates = rng.choice(eligible, tried, replace=False).tolist()
    runs = [run_hashes(read(bounds[i], bounds[i + 1]), run) for i in candidates]
    watched = np.unique(np.concatenate(runs))
    might_be_watched = np.zeros(1 << _FILTER_BITS, bool)
    might_be_watched[watched >> (64 - _FILTER_BITS)] = True

    occurrences = np.zeros(len(watched), np.int64)
    for start in range(0, bounds[-1], _BLOCK):
        end = min(start + _BLOCK + run - 1, bounds[-1])
        hashes = run_hashes(read(start, end), run)
        likely = might_be_watched[hashes >> (64 - _FILTER_BITS)]
        hashes = np.sort(hashes[likely])
        positions = np.minimum(np.searchsorted(watched, hashes), len(watched) - 1)
        np.add.at(occurrences, positions[watched[positions] == hashes], 1)
        report_progress("Splitting", end, bounds[-1])

    unique = [
        passage
        for passage, own in zip(candidates, runs, strict=True)
        # Counted against itself, since a passage may repeat its own words.
        if occurrences[np.unique(np.searchsorted(watched, own))].sum() == len(own)
    ]
    return unique[: max(1, min(most, int(_LARGEST_SHARE * len(lengths))))]
