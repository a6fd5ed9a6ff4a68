"""Merging the sources into one table of words, with a column for each language of a script."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import opencc
from scipy.sparse import csr_array

from jaxlang.config import DetectorData
from jaxlang.data.text import without_accents
from jaxlang.data.words.wordlists import occurrence_probability
from jaxlang.detector.build.sources import Counts, Sources
from jaxlang.detector.code_point_table import CodePointTable
from jaxlang.detector.scripts import HAN, SHARED, column_table
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import tokenise
from jaxlang.errors import JaxlangError
from jaxlang.progress import report_progress

_SIZE_POWER = 0.35  # A source's weight is its size to this power.
_LONGEST = 40
_RAREST_VARIANT = 1e-8
_TRADITIONAL_SHARE = 0.3
_RARE_WORD_BIAS = 3  # The spelling models serve the words that the lexicon lacks: rare ones.
_MOST_FORMS = 200_000  # Of a language, taken from its dictionary as new words.
# The training weight of all the words that only the web list has, and only the dictionary.
_WEB_WEIGHT, _FORMS_WEIGHT = 12_000, 4_000
# How a word stands in a dictionary or a web list. Its best grade counts.
_AS_TYPED, _CAPITALISED, _WITH_ACCENTS = 1.0, 0.5, 0.25
_BARE = CodePointTable(lambda letter: ord(without_accents(letter)[0]), np.uint32)
_CEDILLAS = CodePointTable(lambda letter: ord({"ș": "ş", "ț": "ţ"}.get(letter, letter)), np.uint32)
_MEASURES = ("frequency", "in_dictionary", "on_web", "weight")


class Traits(NamedTuple):
    """What a language's sources are like. Each is scaled to about one."""

    listed_words: float
    rarest: float  # Below this frequency, the lists miss words.
    has_dictionary: float
    has_web_list: float
    is_english: float
    word_length: float
    top_share: float  # The share of text that its thousand commonest words make up.


class WordStats(NamedTuple):
    """Each matrix has a row for each word, and the columns of the word's script."""

    languages: tuple[str, ...]
    columns: np.ndarray  # As `column_table` gives it.
    traits: np.ndarray  # [script, column, trait]
    words: Strings
    ids: np.ndarray  # As `word_ids` gives them, ascending.
    scripts: np.ndarray
    frequency: csr_array
    in_dictionary: csr_array
    on_web: csr_array
    weight: csr_array  # How likely a long text in the language is to hold the word.

    def rows(self, words: Strings, scripts: np.ndarray) -> np.ndarray:
        """Each word's row, or -1."""
        return _positions(self.ids, word_ids(words, scripts))


def word_ids(words: Strings, scripts: np.ndarray) -> np.ndarray:
    """A word's key, with enough beside it that two words hardly ever share one."""
    first = words.points[words.starts].astype(np.int64) & 0xFFF
    extra = scripts.astype(np.int64) << 20 | first << 8 | words.lengths & 0xFF
    return words.keys().astype(np.int64) << 28 | extra


def _positions(ascending: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    order = wanted.argsort()  # Searching in order stays in the cache.
    positions = np.empty_like(order)
    positions[order] = ascending.searchsorted(wanted[order])
    return np.where(ascending.take(positions, mode="clip") == wanted, positions, -1)


class _Words(NamedTuple):
    """Words of one script, with an amount for each."""

    words: Strings
    ids: np.ndarray
    amounts: np.ndarray

    @classmethod
    def of(cls, words: Strings, script: int, amounts: np.ndarray) -> "_Words":
        return cls(words, word_ids(words, np.full(len(words), script)), amounts)

    @classmethod
    def read(cls, entries: list[str], script: int, amounts: np.ndarray) -> "_Words":
        tokens = tokenise(entries, skip_markup=False)
        keep = (tokens.scripts == script) & (tokens.words.lengths <= _LONGEST)
        return cls.of(tokens.words[keep], script, amounts.repeat(tokens.counts)[keep])

    def where(self, rows: np.ndarray) -> "_Words":
        return _Words(self.words[rows], self.ids[rows], self.amounts[rows])

    def respelt(self, letters: CodePointTable, script: int, amounts: np.ndarray) -> "_Words":
        """The words that `letters` changes, as changed."""
        words = self.words.compact()
        changed = _Words.of(
            Strings(letters[words.points], words.starts, words.ends), script, amounts
        )
        return changed.where(changed.ids != self.ids)


def _distinct(parts: list[_Words]) -> tuple[Strings, np.ndarray]:
    """The words of all the parts and their ids, once each, in order of id."""
    ids, firsts = np.unique(np.concatenate([part.ids for part in parts]), return_index=True)
    is_first = np.zeros(sum(len(part.ids) for part in parts), bool)
    is_first[firsts] = True
    masks = np.split(is_first, np.cumsum([len(part.ids) for part in parts])[:-1])
    kept = [part.words[mask].compact() for part, mask in zip(parts, masks, strict=True)]
    # Only Han reaches past 16 bits, and its spelling is never read.
    points = np.concatenate([words.points for words in kept], dtype=np.uint16, casting="unsafe")
    words = Strings.end_to_end(points, np.concatenate([words.lengths for words in kept]))
    return words[is_first.cumsum()[firsts] - 1], ids


def _frequencies(sources: list[Counts], language: str, script: int, share: float) -> list[_Words]:
    """Each source's part in the frequencies, then the other ways in which words are typed."""
    if language == "zh":
        convert = opencc.OpenCC("s2t").convert
        sources = sources + [
            Counts(
                convert("\n".join(entries)).split("\n"), frequencies, tokens * _TRADITIONAL_SHARE
            )
            for entries, frequencies, tokens in sources
        ]
    read = [(_Words.read(s.entries, script, s.frequencies), s) for s in sources]
    # A few foreign words do not make a source one of this script.
    own = [(words, s) for words, s in read if words.amounts.sum() > 0.3 * s.frequencies.sum()]
    total = sum(source.tokens**_SIZE_POWER for _, source in own)
    parts = [w._replace(amounts=w.amounts * s.tokens**_SIZE_POWER / total) for w, s in own]
    # Older fonts and keyboards have only the cedilla forms of Romanian's letters.
    variants = [(_BARE, share)] + [(_CEDILLAS, 3 * share)] * (language == "ro")
    typed = [part.respelt(v, script, part.amounts * s) for part in parts for v, s in variants]
    return parts + [part.where(part.amounts >= _RAREST_VARIANT) for part in typed]


def _graded(entries: list[str], script: int) -> list[_Words]:
    """A list's words as they are, and without accents."""
    is_small = np.fromiter(map(str.islower, entries), bool, len(entries))
    listed = _Words.read(entries, script, np.where(is_small, _AS_TYPED, _CAPITALISED))
    return [listed, listed.respelt(_BARE, script, np.full(len(listed.ids), _WITH_ACCENTS))]


class _Column(NamedTuple):
    """All that is known of one language in one script."""

    script: int
    column: int
    traits: Traits
    listed: _Words  # Its amounts are [words, measures].
    other_forms: _Words  # In the dictionary, but not worth listing for that alone.


def _read_column(
    sources: Sources, language: str, script: int, column: int, config: DetectorData
) -> _Column | None:
    counted = _frequencies(
        list(sources.counts(language)), language, script, config.unaccented_share
    )
    if not counted:
        return None
    spelt = script != HAN
    web = _graded(sources.web_words(language) if spelt else [], script)
    forms = _graded(sources.word_forms(language) if spelt else [], script)
    rng = np.random.default_rng(config.split_seed)
    some_forms = forms[0].where(rng.permutation(len(forms[0].ids))[:_MOST_FORMS])
    words, ids = _distinct([*counted, web[0], some_forms])

    frequency, in_dictionary, on_web, weight = measures = np.zeros((4, len(ids)), np.float32)
    for measure, parts, merge in (
        (frequency, counted, np.add),
        (in_dictionary, forms, np.maximum),
        (on_web, web, np.maximum),
    ):
        for part in parts:
            rows = _positions(ids, part.ids)
            merge.at(measure, rows[rows >= 0], part.amounts[rows >= 0].astype(np.float32))
    listed = np.sort(frequency[frequency > 0])
    frequency /= listed.sum()
    weight += occurrence_probability(_RARE_WORD_BIAS * frequency)
    unlisted = frequency == 0
    for only, total in ((on_web > 0, _WEB_WEIGHT), (in_dictionary > 0, _FORMS_WEIGHT)):
        weight[unlisted & only] += min(total / max(int((unlisted & only).sum()), 1), 0.3)

    traits = Traits(
        listed_words=np.log(len(listed)) / 2 - 5.5,
        rarest=float(np.log(listed[len(listed) // 3]) / 2 + 7.5),
        has_dictionary=len(forms[0].ids) > 1_000,
        has_web_list=len(web[0].ids) > 1_000,
        is_english=language == "en",
        word_length=frequency @ words.lengths - 5,
        top_share=float(8 * listed[-1_000:].sum() / listed.sum() - 5.5),
    )
    form_ids, firsts = np.unique(np.concatenate([part.ids for part in forms]), return_index=True)
    grades = np.concatenate([part.amounts for part in forms], dtype=np.float16)[firsts]
    others = _positions(ids, form_ids) < 0
    other_forms = _Words(words[:0], form_ids[others], grades[others])
    return _Column(script, column, traits, _Words(words, ids, measures.T), other_forms)


def _read_columns(sources: Sources, table: np.ndarray, config: DetectorData) -> Iterator[_Column]:
    cells = [(script, c) for script in SHARED for c in np.flatnonzero(table[script] >= 0).tolist()]
    for done, (script, column) in enumerate(cells, 1):
        language = sources.languages[table[script, column]]
        if found := _read_column(sources, language, script, column, config):
            yield found
        else:  # No source has the language in this one of its scripts.
            table[script, column] = -1
        report_progress("Reading word lists", done, len(cells), language)


def _matrix(cells: list[tuple[np.ndarray, int, np.ndarray]], shape: tuple[int, int]) -> csr_array:
    """From the rows and values of each column. A row of -1 is left out."""
    kept = [(rows, c, values, (rows >= 0) & (values > 0)) for rows, c, values in cells]
    values = np.concatenate([values[keep] for _, _, values, keep in kept], dtype=np.float32)
    rows = np.concatenate([rows[keep] for rows, _, _, keep in kept], dtype=np.int32)
    columns = np.concatenate([np.full(keep.sum(), c, np.int32) for _, c, _, keep in kept])
    return csr_array((values, (rows, columns)), shape=shape)


def read_word_stats(sources: Sources, config: DetectorData) -> WordStats:
    """Scripts that only one language uses are left out, since the script settles the matter."""
    table = column_table(sources.languages)
    if not (read := list(_read_columns(sources, table, config))):
        raise JaxlangError("their scripts alone tell these languages apart; add one such as 'en'")
    words, ids = _distinct([one.listed for one in read])
    traits = np.zeros((*table.shape, len(Traits._fields)), np.float32)
    cells: dict[str, list[tuple[np.ndarray, int, np.ndarray]]] = {name: [] for name in _MEASURES}
    while read:
        script, column, traits[script, column], listed, forms = read.pop()
        rows = ids.searchsorted(listed.ids).astype(np.int32)
        for name, values in zip(_MEASURES, listed.amounts.T, strict=True):
            cells[name].append((rows, column, values))
        rows = _positions(ids, forms.ids)
        cells["in_dictionary"].append((rows[rows >= 0], column, forms.amounts[rows >= 0]))
    matrices = (_matrix(cells.pop(name), (len(ids), table.shape[1])) for name in _MEASURES)
    scripts = (ids >> 20 & 0xFF).astype(np.uint8)
    return WordStats(sources.languages, table, traits, words, ids, scripts, *matrices)
