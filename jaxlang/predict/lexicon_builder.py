"""Choosing the lexicons' words, and judging them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxlang.config import DetectorData
from jaxlang.data.scripts import HAN, script_users, word_scripts
from jaxlang.data.usage import Usage
from jaxlang.data.words import Words
from jaxlang.predict.clues import Clues, spelling_clues
from jaxlang.predict.codebooks import Grade, share_rows
from jaxlang.predict.judge import Judge
from jaxlang.predict.lexicon import COMMON, RARE, Lexicon, penalties_of, word_keys
from jaxlang.predict.network import WordNetwork
from jaxlang.progress import report_progress

_CHUNK = 1 << 14
# A word is worth a little even where the network is right, because a look-up is faster.
_WORTH_OF_SPEED = 0.01
_FINE, _COARSE = Grade(groups=6, rows=4_096, price=3e-5), Grade(groups=1, rows=2_048, price=1.5e-4)
# A common word's training weight levels off, but the need to store it exactly keeps growing.
_USE_OF_FREQUENCY = 3e4


class Sources(NamedTuple):
    usage: Usage
    network: WordNetwork

    def clues(self, words: Sequence[str], rows: np.ndarray, common: Lexicon | None) -> Clues:
        """`rows` are the words' numbers in the usage, or -1."""
        usage, known = self.usage, (rows >= 0)[:, None]
        clues = spelling_clues(
            words, self.network.start(words), script_users(usage.languages), common
        )
        listed = ("frequency", "in_dictionary", "on_web")
        return clues._replace(**{n: getattr(usage, n)[rows].toarray() * known for n in listed})

    def chunks(self, rows: np.ndarray, common: Lexicon | None) -> Iterator[tuple[slice, Clues]]:
        for start in range(0, len(rows), _CHUNK):
            some = rows[part := slice(start, start + _CHUNK)]
            yield part, self.clues([self.usage.words[i] for i in some.tolist()], some, common)
            report_progress("Judging words", start + len(some), len(rows))


def _tuned(judge: Judge, sources: Sources, tuning: Words, common: Lexicon | None) -> Judge:
    if not tuning.words:
        return judge
    wanted = set(tuning.words)
    numbers = {word: row for row, word in enumerate(sources.usage.words) if word in wanted}
    rows = np.array([numbers.get(word, -1) for word in tuning.words])
    balanced = 1 / np.bincount(tuning.labels)[tuning.labels]
    return judge.tuned(sources.clues(tuning.words, rows, common), tuning.labels, balanced)


def build_lexicons(sources: Sources, tuning: Words, config: DetectorData) -> dict[str, np.ndarray]:
    """The most used words; the others that their spelling would misjudge; and their judge."""
    usage = sources.usage
    untuned = Judge.untuned(usage.languages, usage.short_list)
    use, keys, han = usage.weight.sum(1), word_keys(usage.words), word_scripts(usage.words) == HAN
    # Where two words share a hash, the one in more use speaks for both. Han has no other way in.
    by_use = np.lexsort((-use, ~han))
    by_use = by_use[np.sort(np.unique(keys[by_use], return_index=True)[1])]
    # Some rare words are always left, since a lexicon cannot be empty.
    first, rest = map(np.sort, np.split(by_use, [min(config.common_words, len(by_use) // 2)]))

    def lexicon(rows: np.ndarray, penalties: np.ndarray, grade: Grade) -> Lexicon:
        order = keys[rows].argsort()
        need = use[rows] + _USE_OF_FREQUENCY * usage.frequency[rows].sum(1)
        return Lexicon(keys[rows][order], *share_rows(penalties[order], need[order], grade))

    judge = _tuned(untuned, sources, tuning, None)
    penalties = np.empty((len(first), len(usage.languages)), np.uint8)
    for part, clues in sources.chunks(first, None):
        opinion = judge.opinion(clues)
        if han[first[part]].any():  # Tuning has words, and says nothing of single characters.
            opinion = np.where(han[first[part], None], untuned.opinion(clues), opinion)
        penalties[part] = penalties_of(opinion, clues.possible)
    common = lexicon(first, penalties, _FINE)

    judge = _tuned(untuned, sources, tuning, common)
    penalties, surprise = np.empty((len(rest), len(usage.languages)), np.uint8), np.empty(len(rest))
    for part, clues in sources.chunks(rest, common):
        informed, guessed = judge.opinion(clues), judge.opinion(clues.unlisted())
        penalties[part] = penalties_of(informed, clues.possible)
        surprise[part] = (np.exp(informed) * (informed - guessed)).sum(1)
    worth = use[rest] * (surprise + _WORTH_OF_SPEED)
    kept = np.argsort(-worth, kind="stable")[: config.rare_words]
    rare = lexicon(rest[kept], penalties[kept], _COARSE)
    return common.to_arrays(COMMON) | rare.to_arrays(RARE) | judge.to_arrays()
