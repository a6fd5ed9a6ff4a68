"""Choosing the lexicons' words, and judging them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jaxlang.config import DetectorData
from jaxlang.data.scripts import HAN, script_users
from jaxlang.data.words.datasets import Words
from jaxlang.detector.build.codebooks import Grade, share_rows
from jaxlang.detector.build.usage import Usage
from jaxlang.detector.features import Clues, spelling_clues
from jaxlang.detector.lexicon import COMMON, RARE, Lexicon, penalties_of
from jaxlang.detector.network import WordNetwork
from jaxlang.detector.reranker import Judge
from jaxlang.detector.strings import Strings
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

    def untuned_judge(self) -> Judge:
        return Judge.untuned(self.usage.languages, self.usage.short_list)

    def clues(self, words: Sequence[str], rows: np.ndarray, lexicons: Sequence[Lexicon]) -> Clues:
        """`rows` are the words' numbers in the usage, or -1."""
        usage, known = self.usage, (rows >= 0)[:, None]
        clues = spelling_clues(
            Strings.of(words), self.network.start(words), script_users(usage.languages), lexicons
        )
        listed = ("frequency", "in_dictionary", "on_web")
        return clues._replace(**{n: getattr(usage, n)[rows].toarray() * known for n in listed})

    def chunks(
        self, rows: np.ndarray, lexicons: Sequence[Lexicon]
    ) -> Iterator[tuple[slice, Clues]]:
        for start in range(0, len(rows), _CHUNK):
            some = rows[part := slice(start, start + _CHUNK)]
            yield part, self.clues([self.usage.words[i] for i in some.tolist()], some, lexicons)
            report_progress("Judging words", start + len(some), len(rows))


def _judge(sources: Sources, tuning: Words, lexicons: Sequence[Lexicon]) -> Judge:
    judge = sources.untuned_judge()
    if not tuning.words:
        return judge
    wanted = set(tuning.words)
    numbers = {word: row for row, word in enumerate(sources.usage.words) if word in wanted}
    rows = np.array([numbers.get(word, -1) for word in tuning.words])
    balanced = 1 / np.bincount(tuning.labels)[tuning.labels]
    return judge.tuned(sources.clues(tuning.words, rows, lexicons), tuning.labels, balanced)


def _by_use(usage: Usage) -> np.ndarray:
    """Where two words share a hash, the more used speaks for both. Han has no other way in."""
    order = np.lexsort((-usage.weight.sum(1), usage.scripts != HAN))
    return order[np.sort(np.unique(usage.keys[order], return_index=True)[1])]


def _lexicon(usage: Usage, rows: np.ndarray, penalties: np.ndarray, grade: Grade) -> Lexicon:
    order = usage.keys[rows].argsort()
    need = usage.weight[rows].sum(1) + _USE_OF_FREQUENCY * usage.frequency[rows].sum(1)
    return Lexicon(usage.keys[rows[order]], *share_rows(penalties[order], need[order], grade))


def _common_lexicon(sources: Sources, judge: Judge, rows: np.ndarray) -> Lexicon:
    usage, untuned = sources.usage, sources.untuned_judge()
    penalties = np.empty((len(rows), len(usage.languages)), np.uint8)
    for part, clues in sources.chunks(rows, []):
        opinion, han = judge.opinion(clues), usage.scripts[rows[part], None] == HAN
        if han.any():  # Tuning has words, and says nothing of single characters.
            opinion = np.where(han, untuned.opinion(clues), opinion)
        penalties[part] = penalties_of(opinion, clues.possible)
    return _lexicon(usage, rows, penalties, _FINE)


def _rare_lexicon(
    sources: Sources, judge: Judge, rows: np.ndarray, common: Lexicon, most: int
) -> Lexicon:
    """Of the words that their spelling alone would misjudge the most."""
    usage = sources.usage
    penalties, surprise = np.empty((len(rows), len(usage.languages)), np.uint8), np.empty(len(rows))
    for part, clues in sources.chunks(rows, [common]):
        informed, guessed = judge.opinion(clues), judge.opinion(clues.unlisted())
        penalties[part] = penalties_of(informed, clues.possible)
        surprise[part] = (np.exp(informed) * (informed - guessed)).sum(1)
    worth = usage.weight[rows].sum(1) * (surprise + _WORTH_OF_SPEED)
    kept = np.argsort(-worth, kind="stable")[:most]
    return _lexicon(usage, rows[kept], penalties[kept], _COARSE)


def build_lexicons(sources: Sources, tuning: Words, config: DetectorData) -> dict[str, np.ndarray]:
    """The two lexicons, and the judge of other words. Each stage reads the lexicons before it."""
    rows = _by_use(sources.usage)
    # Some rare words are always left, since a lexicon cannot be empty.
    first, rest = map(np.sort, np.split(rows, [min(config.common_words, len(rows) // 2)]))
    common = _common_lexicon(sources, _judge(sources, tuning, []), first)
    judge = _judge(sources, tuning, [common])
    rare = _rare_lexicon(sources, judge, rest, common, config.rare_words)
    judge = _judge(sources, tuning, [common, rare])
    return common.to_arrays(COMMON) | rare.to_arrays(RARE) | judge.to_arrays()
