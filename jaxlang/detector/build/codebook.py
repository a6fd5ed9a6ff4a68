"""Replacing rows of penalties by a few shared ones, and correcting those of common words."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from jaxlang.detector.lexicon import MOST_PENALTY, NAT, STEP

# Distances are taken between exp(-penalty / this), so a likely language is kept more exactly.
_TEMPERATURE = 2.2 * NAT
_SIMILARITY = np.exp(np.arange(256, dtype=np.float32) / -_TEMPERATURE)
_LEVEL_SCALE = np.float32(0.03)
_ROWS, _WORDS_A_ROW = 28_000, 10
_SAMPLE_A_ROW, _ROUNDS, _CHUNK = 60, 6, 4_096


class Codebook(NamedTuple):
    rows: np.ndarray  # In steps. The first is zero, for unknown words.
    levels: np.ndarray
    codes: np.ndarray  # Each word's row.


def in_steps(penalties: np.ndarray) -> np.ndarray:
    return np.rint(np.minimum(penalties, MOST_PENALTY) / np.float32(STEP)).astype(np.uint8)


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    offsets = 0.5 * (centres**2).sum(1)
    chunks = np.split(points, range(_CHUNK, len(points), _CHUNK))
    return np.concatenate([(chunk @ centres.T - offsets).argmax(1) for chunk in chunks])


def _k_means(points: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    sample = points[rng.choice(len(points), _SAMPLE_A_ROW * count, p=weights / weights.sum())]
    # Ambiguous words vary most, so more centres start among them.
    spread = ((sample - sample.mean(0)) ** 2).sum(1, dtype=np.float64) + 1e-9
    centres = sample[rng.choice(len(sample), count, replace=False, p=spread / spread.sum())]
    for _ in range(_ROUNDS):
        codes = _nearest(sample, centres)
        members = csr_array((np.ones(len(codes), np.float32), (codes, np.arange(len(codes)))))
        sizes = members.sum(1)
        centres = (members @ sample)[sizes > 0] / sizes[sizes > 0, None]
    return centres


def fit_codebook(
    penalties: np.ndarray, levels: np.ndarray, scripts: np.ndarray, need: np.ndarray
) -> Codebook:
    """k-means among the words of each best language, which every word therefore keeps."""
    groups = scripts.astype(np.int32) * penalties.shape[1] + penalties.argmin(1)
    order = groups.argsort(kind="stable")
    parts = np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)
    doubt = np.concatenate(
        [_SIMILARITY[p].sum(1) for p in np.split(penalties, range(_CHUNK, len(penalties), _CHUNK))]
    )
    doubt -= 1 + (penalties.shape[1] - 1) * _SIMILARITY[MOST_PENALTY] - 0.02
    shares = np.array([(need[members] @ doubt[members]) ** 0.7 for members in parts])
    centres, codes, used = [], np.empty(len(penalties), np.uint16), 1
    for members, share in zip(parts, shares / shares.sum(), strict=True):
        points = np.column_stack([_SIMILARITY[penalties[members]], _LEVEL_SCALE * levels[members]])
        count = min(int(_ROWS * share) + 8, len(members) // _WORDS_A_ROW + 1)
        centres.append(_k_means(points, need[members].astype(np.float64), count))
        codes[members] = used + _nearest(points, centres[-1])
        used += len(centres[-1])
    found = np.concatenate(centres)
    rows, row_levels = in_steps(-_TEMPERATURE * np.log(found[:, :-1])), found[:, -1] / _LEVEL_SCALE
    return Codebook(
        np.pad(rows, ((1, 0), (0, 0))), np.pad(np.rint(row_levels), (1, 0)).astype(np.uint8), codes
    )


def squared_errors(penalties: np.ndarray, shared: np.ndarray) -> np.ndarray:
    """What each penalty loses by its stand-in from the codebook, beyond rounding."""
    return (_SIMILARITY[in_steps(penalties) * STEP] - _SIMILARITY[shared * STEP]) ** 2
