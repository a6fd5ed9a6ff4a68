"""How each character is spelt in toneless pinyin."""

import json
from collections import Counter
from collections.abc import Iterable

import numpy as np

from jaxlang.data.corpus.normalise import HAN
from jaxlang.data.vocabulary import SPECIAL_TOKENS, Vocabulary

_NAME = "readings"
_OTHER_READING = 0.02  # Against the first in the dictionary, before any text is counted.
_AS_TYPED = {"n": "en", "ng": "en"}  # 嗯


class Readings:
    """For each syllable, the tokens that it can spell and how likely each is to be read so."""

    def __init__(self, probs: dict[str, dict[int, float]]) -> None:
        self.tokens = {syllable: np.array(list(row)) for syllable, row in probs.items()}
        self.probs = {syllable: np.array(list(row.values())) for syllable, row in probs.items()}

    @classmethod
    def estimate(cls, vocabulary: Vocabulary, passages: Iterable[str] = ()) -> "Readings":
        """pypinyin's readings, weighted by how often it finds each in the passages."""
        import pypinyin

        heard: Counter[tuple[str, str]] = Counter()
        for passage in passages:
            sounds = pypinyin.lazy_pinyin(passage, errors=list)  # type: ignore[arg-type]
            heard.update(zip(passage, sounds, strict=True))
        probs: dict[str, dict[int, float]] = {}
        for token, character in enumerate(vocabulary.characters, SPECIAL_TOKENS):
            if not HAN.match(character):
                continue
            listed = pypinyin.pinyin(character, pypinyin.NORMAL, heteronym=True, errors="ignore")
            counts: dict[str, float] = {}
            for rank, reading in enumerate(listed[0] if listed else []):
                syllable, prior = _AS_TYPED.get(reading, reading), _OTHER_READING if rank else 1
                if syllable.isascii() and set(syllable) & set("aeiouv"):
                    # Damped, since pypinyin falls back on the first reading of most words.
                    count = prior + heard[character, reading] ** 0.5
                    counts[syllable] = counts.get(syllable, 0) + count
            for syllable, count in counts.items():
                probs.setdefault(syllable, {})[token] = float(f"{count / sum(counts.values()):.2g}")
        return cls(probs)

    def usual_syllables(self, size: int) -> np.ndarray:
        """For each of `size` tokens, the number of its likeliest syllable from 1, or 0 for none."""
        numbers, best = np.zeros(size, np.int32), np.zeros(size)
        for number, (syllable, tokens) in enumerate(self.tokens.items(), 1):
            likelier = self.probs[syllable] > best[tokens]
            numbers[tokens[likelier]], best[tokens[likelier]] = (
                number,
                self.probs[syllable][likelier],
            )
        return numbers

    def to_arrays(self) -> dict[str, np.ndarray]:
        rows = {s: [self.tokens[s].tolist(), self.probs[s].tolist()] for s in self.tokens}
        return {_NAME: np.frombuffer(json.dumps(rows, separators=(",", ":")).encode(), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Readings | None":
        if _NAME not in arrays:
            return None
        rows = json.loads(arrays[_NAME].tobytes())
        return cls({syllable: dict(zip(*row, strict=True)) for syllable, row in rows.items()})
