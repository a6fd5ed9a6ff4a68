"""Replacing rows of penalties by a few shared ones: entropy-constrained product quantisation."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from jaxlang.detector.lexicon import IMPOSSIBLE, NAT

# Distances are taken between exp(-penalty / this), so a likely language is kept more exactly.
_TEMPERATURE = 1.5 * NAT
_SAMPLE, _ROUNDS, _CHUNK = 400_000, 6, 256
_LEAST_USE = 1e-3


class CodebookConfig(NamedTuple):
    groups: int  # Of languages, each with a code of its own.
    rows: int
    price: float  # The squared error, in a word of use 1, that is worth one nat of code.


def quantise_rows(
    penalties: np.ndarray, use: np.ndarray, codebook: CodebookConfig
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's codes, and the rows from which each code picks its own group's columns."""
    width, use = -(-penalties.shape[1] // codebook.groups), np.maximum(use, _LEAST_USE)
    starts = range(0, codebook.groups * width, width)
    codes, rows = zip(
        *(_quantise(penalties[:, i : i + width], use, codebook) for i in starts), strict=True
    )
    return np.stack(codes).T, np.hstack(rows)


def _similarity(penalties: np.ndarray) -> np.ndarray:
    return np.exp(penalties / np.float32(-_TEMPERATURE))


def _nearest(
    penalties: np.ndarray, prices: np.ndarray, centres: np.ndarray, counts: np.ndarray
) -> np.ndarray:
    """A little-used word settles for a popular centre, whose code deflates well."""
    terms = np.column_stack([centres, -0.5 * (centres**2).sum(1), np.log(counts + 1)])
    terms, codes = terms.T.astype(np.float32, order="C"), np.empty(len(prices), np.uint16)
    for start in range(0, len(prices), _CHUNK):
        part = slice(start, start + _CHUNK)
        points = _similarity(penalties[part]), np.ones_like(prices[part]), prices[part]
        codes[part] = (np.column_stack(points) @ terms).argmax(1)
    return codes


def _quantise(
    penalties: np.ndarray, use: np.ndarray, codebook: CodebookConfig
) -> tuple[np.ndarray, np.ndarray]:
    rng, prices = np.random.default_rng(0), (codebook.price / use).astype(np.float32)
    sample = rng.permutation(len(use))[:_SAMPLE]
    points, weights = _similarity(penalties[sample]), use[sample].astype(np.float64)
    probs = weights * (points.sum(1) + 0.01)
    centres = points[rng.choice(len(sample), codebook.rows, p=probs / probs.sum())]
    counts: np.ndarray = np.zeros(codebook.rows)
    for _ in range(_ROUNDS):
        codes = _nearest(penalties[sample], prices[sample], centres, counts)
        members = csr_array((weights, (codes, np.arange(len(codes)))), (codebook.rows, len(codes)))
        counts = np.bincount(codes, minlength=codebook.rows)
        centres[counts > 0] = (members @ points)[counts > 0] / members.sum(1)[counts > 0, None]
    popular = np.argsort(-counts, kind="stable")  # Small codes deflate best.
    rows = np.minimum(np.rint(-_TEMPERATURE * np.log(centres[popular])), IMPOSSIBLE - 1)
    return _nearest(penalties, prices, centres[popular], counts[popular]), rows.astype(np.uint8)
