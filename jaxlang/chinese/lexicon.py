"""Words, terms and idioms, and how well they cover the text around an edit."""

from typing import NamedTuple

import numpy as np

from jaxlang.chinese.edits import Windows
from jaxlang.chinese.hashed_runs import HashedRuns, extend_hash
from jaxlang.chinese.ngrams import pair

LONGEST_WORD = 6
ZIPF_STEP, ZIPF_BITS, TERM, IDIOM = 0.25, 31, 32, 64  # An entry is a frequency and two flags.
_UNLISTED_ZIPF = 1.5
_SHORTEST_TERM = 3  # Shorter ones often stand by chance.
_PREFIX = "lexicon."


class Lexicon(NamedTuple):
    words: HashedRuns
    homophones: np.ndarray  # [words, 2]: the commonest two-character words, in order of sound.

    def sounding_like(self, pairs: np.ndarray, sounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The words that sound like any of the pairs of tokens, and each one's pair by number."""
        keys, wanted = (pair(*sounds[tokens].T) for tokens in (self.homophones, pairs))
        first = keys.searchsorted(wanted)
        counts = keys.searchsorted(wanted, side="right") - first
        owners = np.repeat(np.arange(len(pairs)), counts)
        return self.homophones[
            np.arange(len(owners)) + (first - counts.cumsum() + counts)[owners]
        ], owners

    def features(self, windows: Windows) -> np.ndarray:
        """The best segmentation's log10-probability and characters in terms; then the span's words.

        The windows must reach `LONGEST_WORD - 1` tokens to each side.
        """
        rows, lengths, reach = windows
        count, width = rows.shape
        hashes, entries = np.zeros(rows.shape, np.uint32), []
        for length in range(LONGEST_WORD):  # entries[n][:, i] is for the n + 1 tokens from i on.
            hashes = extend_hash(hashes[:, : width - length], rows[:, length:])
            entries.append(self.words.get(hashes))
        zipfs = [ZIPF_STEP * (entry & ZIPF_BITS) for entry in entries]
        scores = [np.maximum(zipf, _UNLISTED_ZIPF) - 9 for zipf in zipfs]
        best, in_terms = np.zeros((2, count, width + 1))
        for end in range(1, width + 1):
            best[:, end] = best[:, end - 1] + scores[0][:, end - 1]
            in_terms[:, end] = in_terms[:, end - 1]
            for n in range(1, min(LONGEST_WORD, end)):
                joined = best[:, end - 1 - n] + scores[n][:, end - 1 - n]
                entry = entries[n][:, end - 1 - n]
                better = np.flatnonzero((entry > 0) & (joined > best[:, end]))
                best[better, end] = joined[better]
                is_term = (entry[better] & TERM > 0) & (n + 1 >= _SHORTEST_TERM)
                in_terms[better, end] = in_terms[better, end - 1 - n] + (n + 1) * is_term

        ends = np.arange(count), 2 * reach + lengths
        columns, term, idiom = [], 0, False
        for n in range(1, LONGEST_WORD):
            starts = np.arange(width - n)
            touching = (starts + n >= reach) & (starts < reach + lengths[:, None])
            columns.append((zipfs[n] * touching).max(1))
            flags = np.bitwise_or.reduce(entries[n] * touching, axis=1)
            term, idiom = np.where(flags & TERM, n + 1, term), idiom | (flags & IDIOM > 0)
        return np.column_stack(
            [best[ends], in_terms[ends], *columns[:2], np.max(columns[2:], axis=0), term, idiom]
        )

    def to_arrays(self) -> dict[str, np.ndarray]:
        homophones = self.homophones.astype(np.uint16)
        return self.words.to_arrays(_PREFIX) | {f"{_PREFIX}homophones": homophones}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Lexicon":
        words = HashedRuns.from_arrays(arrays, _PREFIX)
        return cls(words, arrays[f"{_PREFIX}homophones"].astype(np.int32))
