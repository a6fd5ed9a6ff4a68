"""For each character, those that a writer may have intended by it."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import regex

from jaxlang.chinese.readings import Readings
from jaxlang.data.packing import pack, unpack
from jaxlang.data.vocabulary import SPECIAL_TOKENS, UNK, Vocabulary

KINDS = ("same sound", "fuzzy sound", "near sound", "shape", "seen", "seen often")
_SHARES = 0.6, 0.17, 0.1, 0.13  # Of typos, by the first four kinds.
_TYPO_RATE = 0.01
_PRIOR_COUNT = (
    300  # The occurrences of a character at which its counted typos outweigh those shares.
)
_SET_SIZE = 56
_MOST_CHARACTERS = 8_000
_STEP = -0.25  # Nats.
_PREFIX, _ARRAYS = "confusions.", ("meant", "steps", "kinds")
# The first of each pair is correct in Taiwan or Hong Kong, though the corpus prefers the second.
_ACCEPTED = ["甚什", "姊姐", *map("".join, product("妳牠祂", "你他她它"))]
_FUZZY = {"^([zcs])h": r"\1", "ng$": "n", "^[lr]": "n", "^f": "h", "v": "u"}


class ConfusionSets(NamedTuple):
    """A row for each typed token, padded with UNK."""

    intended: np.ndarray
    steps: np.ndarray  # The log-probability that the one is typed for the other, in `_STEP`s.
    kinds: np.ndarray  # A bit for each of `KINDS`.

    def channel_log_probs(self, typed: np.ndarray) -> np.ndarray:
        return self.steps[typed] * np.float32(_STEP)

    def look_up(self, typed: np.ndarray, intended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's channel log-probability and kinds; -inf and 0 if it is in no set."""
        found = (self.intended[typed] == intended[..., None]) & (intended[..., None] != UNK)
        log_probs = np.where(found, self.channel_log_probs(typed), -np.inf)
        return log_probs.max(-1), (self.kinds[typed] * found).max(-1)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Sorted along each row, the tokens are stored as small gaps."""
        stored = self._replace(intended=np.diff(self.intended, prepend=0))
        return {_PREFIX + name: pack(array) for name, array in zip(_ARRAYS, stored, strict=True)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray], tokens: int) -> "ConfusionSets | None":
        if f"{_PREFIX}meant" not in arrays:
            return None
        gaps, *others = (unpack(arrays[_PREFIX + name]).reshape(tokens, -1) for name in _ARRAYS)
        return cls(gaps.cumsum(1, dtype=np.int32), *others)


def _fuzzy(syllable: str) -> set[str]:
    for pattern, replacement in _FUZZY.items():
        syllable = regex.sub(pattern, replacement, syllable)
    return {syllable}


def _near(syllable: str) -> set[str]:
    """Keys shared by syllables that are one letter apart."""
    (plain,) = _fuzzy(syllable)
    return {plain, *(plain[:i] + plain[i + 1 :] for i in range(len(plain)))}


def _sound_alikes(readings: Readings, size: int) -> list[np.ndarray]:
    spelt = np.zeros((size, len(readings.tokens)), np.float32)
    for column, (syllable, tokens) in enumerate(readings.tokens.items()):
        spelt[tokens[tokens < size], column] = readings.probs[syllable][tokens < size] ** 0.5
    same = np.eye(spelt.shape[1], dtype=bool)
    fuzzy, near = (
        np.array([[not a.isdisjoint(b) for b in keys] for a in keys], bool).reshape(same.shape)
        for keys in (list(map(keys_of, readings.tokens)) for keys_of in (_fuzzy, _near))
    )
    return [spelt @ alike @ spelt.T for alike in (same, fuzzy & ~same, near & ~fuzzy)]


def common_characters(vocabulary: Vocabulary) -> str:
    """Those that are checked for typos."""
    return vocabulary.characters[:_MOST_CHARACTERS]


def build_confusion_sets(
    vocabulary: Vocabulary,
    frequencies: np.ndarray,
    readings: Readings,
    shapes: np.ndarray | None = None,
    corrections: Sequence[tuple[str, str]] = (),
) -> ConfusionSets:
    """In each square array here, a row is what was intended and a column what was typed."""
    size = SPECIAL_TOKENS + len(common_characters(vocabulary))
    popularity = (frequencies[:size] ** 0.6).astype(np.float32)
    similarities = _sound_alikes(readings, size)
    similarities += [] if shapes is None else [np.pad(shapes, (SPECIAL_TOKENS, 0))]
    probs, kinds = np.zeros((size, size), np.float32), np.zeros((size, size), np.uint8)
    for bit, (similarity, share) in enumerate(zip(similarities, _SHARES, strict=False)):
        np.fill_diagonal(similarity, 0)
        kinds |= (similarity > (0.1 if KINDS[bit] == "shape" else 0.3)).astype(np.uint8) << bit
        similarity *= popularity
        # A character with few similarities is mistyped less, not always as the same one.
        probs += share * similarity / (similarity.sum(1, keepdims=True) + popularity.mean())

    right = vocabulary.encode("".join(right for _, right in corrections))
    wrong = vocabulary.encode("".join(wrong for wrong, _ in corrections))
    has_sound = np.isin(np.arange(len(vocabulary)), np.concatenate([[], *readings.tokens.values()]))
    has_sound[size:] = False
    typos = (right != wrong) & has_sound[right] & has_sound[wrong]
    seen = np.zeros((size, size), np.uint16)
    np.add.at(seen, (right[typos], wrong[typos]), 1)
    kinds |= (seen >= 1).astype(np.uint8) << 4 | (seen >= 3).astype(np.uint8) << 5
    occurrences = np.bincount(right, minlength=size)[:size, None].astype(np.float32)
    probs = (_PRIOR_COUNT * _TYPO_RATE * probs + np.maximum(seen - np.float32(0.5), 0)) / (
        _PRIOR_COUNT + occurrences
    )

    for typed, usual in map(vocabulary.encode, _ACCEPTED):
        if max(typed, usual) < size:
            probs[usual, typed] = 0

    intended = np.sort(np.argsort(-probs.T * popularity, axis=1)[:, :_SET_SIZE], axis=1)
    intended = np.sort(
        np.where(np.take_along_axis(probs.T, intended, 1) > 0, intended, UNK), axis=1
    )
    kept, kinds = (np.take_along_axis(square.T, intended, 1) for square in (probs, kinds))
    steps = np.rint(np.log(np.maximum(kept, 1e-20)) / _STEP).astype(np.uint16)
    rare = (0, len(vocabulary) - size), (0, 0)
    return ConfusionSets(
        np.pad(intended, rare, constant_values=UNK), np.pad(steps, rare), np.pad(kinds, rare)
    )
