"""Scoring texts with the lexicon, and with the n-gram model where known words leave doubt."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from jaxlang.detector import lexicon, refusal
from jaxlang.detector.language_set import LanguageSet
from jaxlang.detector.languages import LOG_PRIORS
from jaxlang.detector.lexicon import NAT, UNKNOWN, Lexicon, log_frequency_of, penalties_of
from jaxlang.detector.main_script import main_scripts
from jaxlang.detector.ngrams import NgramModel
from jaxlang.detector.refusal import Refusal, cells_of, noise_levels
from jaxlang.detector.scores import Scores, WordCosts
from jaxlang.detector.scripts import HAN, LATIN, NO_SCRIPT
from jaxlang.detector.strings import Strings, ranges
from jaxlang.detector.sums import MOST_WORDS, sum_rows
from jaxlang.detector.texts import shortened
from jaxlang.detector.tokeniser import tokenise
from jaxlang.weights import ModelFile

# Known words settle a text when its best language leads by this many nats, and this many more for
# each unknown word, and it is this far from being refused.
_LEAD, _LEAD_A_WORD, _SAFE_LOGIT = 6.0, 1.2, -1.0
_FEW_WORDS = 2  # So few are seldom settled, and are spelt at once.
# The default priors fit no caller's texts exactly, so answers under them are made less sure.
_SHARPNESS_BY_USE = 0.8
# By the number of words. A query of a few rare words is far likelier than noise.
_SHORT_LOGITS = np.float32([0, 2, 2, 1.5, 0.5, 0])
_NAMED_LOGIT = 3.0  # A caller who names languages expects them, so it takes more to refuse.


class Batch(NamedTuple):
    """Texts, and their words end to end. Only a text's words in its main script are kept."""

    words: Strings
    rows: np.ndarray  # Each word's, in the lexicon.
    counts: np.ndarray
    scripts: np.ndarray  # Each text's.

    def of_texts(self, texts: np.ndarray) -> "Batch":
        counts = self.counts.take(texts)
        members = ranges((self.counts.cumsum() - self.counts).take(texts), counts)
        return Batch(self.words[members], self.rows.take(members), counts, self.scripts.take(texts))


class Features(NamedTuple):
    totals: np.ndarray  # [text, column]: the sum of the words' penalties.
    nearest: np.ndarray  # Each text's best column, whether allowed or not.
    cells: np.ndarray  # Each word's, for `Refusal`.


def _count(flags: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """How many of each text's words are flagged."""
    before = flags.nonzero()[0].searchsorted(counts.cumsum())
    before[1:] -= before[:-1].copy()
    return before


class LexiconScorer:
    """The `Scorer` of a detector.

    Args:
        file: A detector's model file.
    """

    def __init__(self, file: ModelFile) -> None:
        self.columns = file.weights["columns"]
        self.lexicon = Lexicon(file.weights, self.columns.shape[1])
        self.ngrams = NgramModel(file.weights)
        self.refusal = (
            Refusal(file.weights) if f"{refusal.PREFIX}features" in file.weights else None
        )
        self._labels, self._names = len(file.labels), np.array(file.labels, object)[self.columns]
        self._usual_priors = self._by_column(np.array([LOG_PRIORS[code] for code in file.labels]))
        # The words of one text are not independent, so each counts for less as they grow in number.
        sharpness, overlap = file.weights["calibration"]
        self._scales = (
            -sharpness / NAT * np.arange(MOST_WORDS + 1, dtype=np.float32).clip(1) ** -overlap
        )
        self._is_spelt = (self.columns >= 0).any(1) & (np.arange(len(self.columns)) < HAN)
        self._priors = lru_cache(64)(self._priors_of)

    @staticmethod
    def reads(file: ModelFile) -> bool:
        return f"{lexicon.PREFIX}codebook" in file.weights

    def _by_column(self, by_label: np.ndarray) -> np.ndarray:
        return np.where(self.columns >= 0, by_label[self.columns], -np.inf).astype(np.float32)

    def _priors_of(self, allowed: LanguageSet) -> tuple[np.ndarray, np.ndarray]:
        """The log-priors by [script, column], and the scripts that can be a text's main one."""
        by_label = np.full(self._labels, -np.inf)
        by_label[allowed.indices] = allowed.log_priors
        log_priors = self._by_column(by_label)
        return log_priors, np.isfinite(log_priors).any(1) | (self.columns < 0).all(1)

    def _vote(self, mixed: Batch, scripts: np.ndarray, eligible: np.ndarray) -> np.ndarray:
        """The main scripts of texts whose words have these `scripts`."""
        rows = mixed.rows * (scripts == LATIN)
        totals = sum_rows(self.lexicon.rows, rows, mixed.counts)
        best = (totals - NAT * self._usual_priors[LATIN]).argmin(1).repeat(mixed.counts)
        own = log_frequency_of(self.lexicon.levels.take(rows)) - self.lexicon.rows[rows, best] / NAT
        return main_scripts(scripts, mixed.words.lengths, own, mixed.counts, eligible)

    def read(self, texts: Sequence[str], allowed: LanguageSet) -> Batch:
        """The words of `texts` that are to be scored, looked up."""
        words, scripts, counts, _ = tokenise(shortened(texts))
        firsts = counts.cumsum() - counts
        if counts.max() > MOST_WORDS:  # Evenly spread words are enough.
            sizes = np.minimum(counts, MOST_WORDS)
            strides = (counts / np.maximum(sizes, 1)).repeat(sizes)
            kept = firsts.repeat(sizes) + (ranges(0 * sizes, sizes) * strides).astype(np.intp)
            words, scripts, counts, firsts = (
                words[kept],
                scripts[kept],
                sizes,
                sizes.cumsum() - sizes,
            )
        main = scripts.take(firsts, mode="clip") * (counts > 0) if len(words) else 0 * counts
        batch = Batch(words, self.lexicon.find(words.keys()), counts, main)
        if np.count_nonzero(foreign := scripts != main.repeat(counts)):
            (mixed,) = _count(foreign, counts).nonzero()
            members = ranges(firsts[mixed], counts[mixed])
            main[mixed] = self._vote(
                batch.of_texts(mixed), scripts[members], self._priors(allowed)[1]
            )
            foreign[members] = scripts[members] != main[mixed].repeat(counts[mixed])
        foreign |= scripts > HAN  # The script alone names the language.
        if not np.count_nonzero(foreign):
            return batch
        (own,) = (~foreign).nonzero()
        return Batch(words[own], batch.rows.take(own), counts - _count(foreign, counts), main)

    def _spelling(self, words: Strings, scripts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The penalties and levels of unknown words."""
        logits = self.ngrams.logits(words, scripts)
        languages = logits[:, :-1]
        best = languages[np.arange(len(words)), languages.argmax(1)]
        return penalties_of(languages), noise_levels(logits[:, -1] - best)

    def _unknown(self, rows: np.ndarray, scripts: np.ndarray) -> np.ndarray:
        """Which words have a spelling to score."""
        return (rows == UNKNOWN) & self._is_spelt.take(scripts)

    def features(self, batch: Batch, spell: bool | np.ndarray) -> Features:
        """From the known words and, in each text that has `spell`, the spelling of the others."""
        words, rows, counts, scripts = batch
        table, levels = self.lexicon.rows, self.lexicon.levels.take(rows)
        totals = sum_rows(table, rows, counts)
        if any_spelt := np.any(spell):
            word_scripts = np.where(spell, scripts, NO_SCRIPT).repeat(counts)
            (unknown,) = (flags := self._unknown(rows, word_scripts)).nonzero()
            spelt, levels[unknown] = self._spelling(words[unknown], word_scripts[unknown])
            spelt = np.concatenate([table[:1], spelt])
            totals += sum_rows(spelt, np.arange(1, len(spelt)), _count(flags, counts))
        columns = (nearest := totals.argmin(1)).repeat(counts)
        penalties = table.reshape(-1).take(rows * table.shape[1] + columns)
        if any_spelt:
            penalties[unknown] = spelt[np.arange(1, len(spelt)), columns[unknown]]
        return Features(totals, nearest, cells_of(words.lengths, levels, penalties))

    def _score(
        self, batch: Batch, allowed: LanguageSet, spell: bool | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The texts' log-probabilities, and their logits of refusal."""
        totals, nearest, cells = self.features(batch, spell)
        log_probs = totals.astype(np.float32)
        sharpness = _SHARPNESS_BY_USE if allowed.by_use else 1
        log_probs *= sharpness * self._scales.take(batch.counts)[:, None]
        log_probs += self._priors(allowed)[0].take(batch.scripts, axis=0)
        logits = np.full(len(totals), -np.inf, np.float32)
        if self.refusal and len(texts := batch.counts.nonzero()[0]):
            scripts = batch.scripts.take(texts)
            found = self.refusal.logits(
                cells, batch.counts.take(texts), scripts, nearest.take(texts)
            )
            found -= _SHORT_LOGITS.take(batch.counts.take(texts), mode="clip")
            logits[texts] = np.where(scripts == HAN, -np.inf, found)
        return log_probs, logits if allowed.by_use else logits - _NAMED_LOGIT

    def _unsettled(self, batch: Batch, log_probs: np.ndarray, logits: np.ndarray) -> np.ndarray:
        """The texts whose unknown words could change the answer."""
        unknown = _count(
            self._unknown(batch.rows, batch.scripts.repeat(batch.counts)), batch.counts
        )
        (texts,) = (unknown * (batch.counts > _FEW_WORDS)).nonzero()
        others, each = log_probs.take(texts, axis=0), np.arange(len(texts))
        best = others[each, columns := others.argmax(1)]
        others[each, columns] = -np.inf
        needed = others[each, others.argmax(1)] + _LEAD + _LEAD_A_WORD * unknown[texts]
        unread = unknown[texts] == batch.counts[texts]
        return texts[(best < needed) | (logits[texts] > _SAFE_LOGIT) | unread]

    def scores(self, texts: Sequence[str], allowed: LanguageSet) -> Iterator[Scores]:
        batch = self.read(texts, allowed)
        has_unknown = not batch.rows.all()
        log_probs, logits = self._score(batch, allowed, has_unknown and batch.counts <= _FEW_WORDS)
        if has_unknown:
            again = self._unsettled(batch, log_probs, logits)
            if len(again):
                log_probs[again], logits[again] = self._score(batch.of_texts(again), allowed, True)
        log_probs[logits > 0] = -np.inf
        yield Scores(log_probs, self._names, batch.scripts)

    def word_costs(self, text: str, allowed: LanguageSet) -> WordCosts:
        words, scripts, _, typed = tokenise([text])
        rows = self.lexicon.find(words.keys()) * (scripts <= HAN)
        penalties = self.lexicon.rows.take(rows, axis=0)
        if len(unknown := self._unknown(rows, scripts).nonzero()[0]):
            penalties[unknown] = self._spelling(words[unknown], scripts[unknown])[0]
        costs = np.full((len(words), self._labels + 1), np.inf, np.float32)
        np.put_along_axis(costs, self.columns[scripts], penalties / np.float32(NAT), 1)
        return WordCosts(typed.starts - 1, typed.ends - 1, costs[:, allowed.indices])
