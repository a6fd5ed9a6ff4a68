"""Counting a corpus's n-grams, choosing the most useful, and smoothing them.

The smoothing is Kneser-Ney as revised for pruning by Siivola, Hirsimäki and Virpioja (2007): an
n-gram gives up its count only to those longer ones that are kept.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from jaxlang.chinese.ngrams import ABSENT, BACKOFF_STEP, GAIN_STEP, Level, NGrams, pair, unpair
from jaxlang.data.corpus.holdout import run_hashes
from jaxlang.data.vocabulary import START, Vocabulary, code_points
from jaxlang.progress import report_progress

_ORDER = 5
_REPEATED_RUN = 8  # A run this long that occurs again counts once.
_MOST_LISTINGS = 50
_DISCOUNTS = np.array([0, 0.85, 1.4, 1.9])  # For n-grams seen 0, 1, 2, and 3 or more times.
_SHARDS = 8  # Sorting takes ten times the memory of the stream, so it goes a shard at a time.


@dataclass
class _Counts:
    """The n-grams of one order. `mass` counts each occurrence at its weight."""

    prefixes: np.ndarray
    suffixes: np.ndarray
    times: np.ndarray
    mass: np.ndarray
    totals: np.ndarray  # For each prefix, the mass of all that follows it.

    def shares(self) -> np.ndarray:
        """Each n-gram's discounted share of its prefix's total."""
        kept = self.mass * (1 - _discounts(self.times) / np.maximum(self.times, 1e-9))
        return kept / np.maximum(self.totals[self.prefixes], 1e-9)

    def leftovers(self, shares: np.ndarray) -> np.ndarray:
        left = 1 - np.bincount(self.prefixes, shares, len(self.totals))
        return np.maximum(left, 1e-9).astype(shares.dtype)


def _discounts(times: np.ndarray) -> np.ndarray:
    return np.interp(times, range(len(_DISCOUNTS)), _DISCOUNTS).astype(times.dtype)


def _extend(
    shorter: _Counts, ending: np.ndarray, weights: np.ndarray, is_start: np.ndarray
) -> tuple[_Counts, np.ndarray]:
    """The next order. `ending` has the number of the n-gram that ends at each position."""
    before, here, weights = ending[:-1], ending[1:], weights[1:]
    size, repeated = len(shorter.mass), np.append(shorter.times >= 2, False)
    countable = repeated[before] & repeated[here] & ~is_start[1:]
    longer, totals = np.full_like(ending, ABSENT), np.zeros(size, np.float32)
    shards, done = [], 0
    running = np.cumsum(shorter.times, dtype=np.float64)
    edges = running.searchsorted(running[-1:] * np.arange(1, _SHARDS) / _SHARDS)
    for low, high in pairwise([0, *edges.tolist(), size]):
        positions = np.flatnonzero((low <= before) & (before < high))
        totals[low:high] = np.bincount(before[positions] - low, weights[positions], high - low)
        positions = positions[countable[positions]]
        keys, which = np.unique(pair(before[positions], here[positions]), return_inverse=True)
        sums = (np.bincount(which, w) for w in (weights[positions] > 0, weights[positions]))
        halves = (half.astype(np.int32) for half in unpair(keys))
        shards.append((*halves, *(values.astype(np.float32) for values in sums)))
        longer[positions + 1], done = which + done, done + len(keys)
    prefixes, suffixes, times, mass = map(np.concatenate, zip(*shards, strict=True))
    return _Counts(prefixes, suffixes, times, mass, totals), longer


def count_ngrams(tokens: np.ndarray, weights: np.ndarray, size: int) -> list[_Counts]:
    """The counts of each order. `weights` says how much each position of the stream counts."""
    is_start = tokens == START
    weights, every = weights * ~is_start, np.arange(size)
    mass = np.bincount(tokens, weights, size) + 1
    orders = [_Counts(0 * every, 0 * every, mass.copy(), mass, mass.sum(keepdims=True))]
    ending = tokens.astype(np.int32)
    while len(orders) < _ORDER:
        report_progress("N-grams", len(orders) - 1, _ORDER - 1)
        counts, ending = _extend(orders[-1], ending, weights, is_start)
        orders.append(counts)
    return orders


def _choose(orders: list[_Counts], most: int) -> list[np.ndarray]:
    """Marks the n-grams that most raise the likelihood of new text, and their parts."""
    probabilities, worths = (orders[0].mass / orders[0].totals).astype(np.float32), []
    for counts in orders[1:]:
        shares, lower = counts.shares(), probabilities[counts.suffixes]
        probabilities = shares + counts.leftovers(shares)[counts.prefixes] * lower
        expected = shares * counts.totals[counts.prefixes]
        worths.append(expected * (np.log(probabilities / lower) - 1 + lower / probabilities))
    for (shorter, longer), counts in reversed(list(zip(pairwise(worths), orders[2:], strict=True))):
        np.maximum.at(shorter, counts.prefixes, longer)
        np.maximum.at(shorter, counts.suffixes, longer)
    ranked = np.concatenate(worths)
    bar = max(-np.partition(-ranked, most)[most], 0) if len(ranked) > most else 0
    return [np.ones(len(orders[0].mass), bool), *(worth > bar for worth in worths)]


def _discount_suffixes(shorter: _Counts, longer: _Counts, kept: np.ndarray) -> None:
    """A kept n-gram counts as one occurrence of its suffix, however often it was seen."""
    size = len(shorter.mass)
    times, mass = longer.times[kept], longer.mass[kept]
    spare = np.maximum(times - _discounts(times), 0)
    lost = np.bincount(longer.suffixes[kept], mass * spare / np.maximum(times, 1), size)
    shorter.times -= np.bincount(longer.suffixes[kept], spare, size)
    shorter.mass -= lost
    shorter.totals -= np.bincount(shorter.prefixes, lost, len(shorter.totals))


def _steps(logs: np.ndarray, step: float) -> np.ndarray:
    return np.clip(np.rint(logs / step), 0, 255).astype(np.uint8)


def first_occurrences(tokens: np.ndarray) -> np.ndarray:
    """Marks the positions that do not merely repeat an earlier run of the stream."""
    fresh = np.zeros(len(tokens), bool)
    fresh[: _REPEATED_RUN - 1] = True
    hashes, shards = run_hashes(tokens, _REPEATED_RUN), tokens[_REPEATED_RUN - 1 :] % _SHARDS
    for shard in range(_SHARDS):
        positions = np.flatnonzero(shards == shard)
        positions = positions[hashes[positions].argsort()]
        if positions.size:
            changes = np.flatnonzero(np.diff(hashes[positions])) + 1
            fresh[np.minimum.reduceat(positions, np.r_[0, changes]) + _REPEATED_RUN - 1] = True
    return fresh


def listed_words(vocabulary: Vocabulary, counts: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
    """The words as a stream, and the positions that count: those inside a word.

    They supply the idioms and terms that the corpus's own fields seldom use.
    """
    text = "".join(
        f"\n{word}" * min(n, _MOST_LISTINGS) for word, n in counts.items() if len(word) > 1
    )
    gaps = code_points(text) == ord("\n")
    tokens = np.where(gaps, START, vocabulary.encode(text))
    return tokens.astype(np.uint16), ~gaps & ~np.roll(gaps, 1)


def build_ngrams(orders: list[_Counts], most: int) -> NGrams:
    """A model of at most `most` n-grams. The counts are used up."""
    kept = _choose(orders, most)
    # From the shortest up, so that each order hands up what it was counted with.
    for (shorter, longer), marks in zip(pairwise(orders), kept[1:], strict=True):
        _discount_suffixes(shorter, longer, marks)
    probabilities = orders[0].mass / orders[0].totals
    unigrams, keys, gains, backoffs = np.log(probabilities), [], [], []
    for counts, (parts, marks) in zip(orders[1:], pairwise(kept), strict=True):
        if not marks.any():
            break
        shares = counts.shares() * marks
        leftovers = counts.leftovers(shares)
        backed_off = leftovers[counts.prefixes] * probabilities[counts.suffixes]
        probabilities, numbers = shares + backed_off, parts.cumsum() - 1
        keys.append(pair(numbers[counts.prefixes[marks]], numbers[counts.suffixes[marks]]))
        gains.append(_steps(np.log(probabilities[marks] / backed_off[marks]), GAIN_STEP))
        backoffs.append(_steps(np.log(leftovers[parts]), BACKOFF_STEP))
    backoffs.append(np.zeros(len(keys[-1] if keys else unigrams), np.uint8))
    return NGrams(unigrams, backoffs[0], list(map(Level, keys, gains, backoffs[1:])))
