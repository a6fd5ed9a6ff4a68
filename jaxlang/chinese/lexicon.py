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


def _segmentations(entries: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """For each prefix of each row: its best segmentation's score, and its characters in terms."""
    count, width = entries[0].shape
    ending = np.zeros((width, count, LONGEST_WORD), entries[0].dtype)  # By a word's last token.
    for n, entry in enumerate(entries):
        ending[n:, :, n] = entry.T
    sizes, each = np.arange(1, LONGEST_WORD + 1), np.arange(count)
    scores = (ZIPF_STEP * (ending & ZIPF_BITS)).clip(_UNLISTED_ZIPF) - 9
    scores[(ending == 0) & (sizes > 1)] = -np.inf
    term_sizes = sizes * (ending & TERM > 0) * (sizes >= _SHORTEST_TERM)
    best, in_terms = np.zeros((2, count, width + 1))
    for last in range(width):
        starts = (last + 1 - sizes).clip(0)
        joined = best[:, starts] + scores[last]
        chosen = joined.argmax(1)
        start = starts[chosen]
        best[:, last + 1] = joined[each, chosen]
        in_terms[:, last + 1] = in_terms[each, start] + term_sizes[last, each, chosen]
    return best, in_terms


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
        best, in_terms = _segmentations(entries)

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
