"""What wordfreq, simplemma and lists of web words know of every word."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import opencc
import wordfreq
from scipy.sparse import csr_array
from simplemma.strategies import DefaultDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from jaxlang.config import DetectorData
from jaxlang.data.lines import open_file, read_lines
from jaxlang.data.text import without_accents
from jaxlang.data.words.wordlists import frequency_bands, occurrence_probability
from jaxlang.detector.scripts import shared_script_mask, word_scripts
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import tokenise
from jaxlang.errors import JaxlangError
from jaxlang.progress import report_progress

_DICTIONARY_NAMES = {"fil": "tl", "sh": "hbs"}
_MOST_FORMS = 1_000_000  # Of a language, taken from its dictionary as new words.
_BLOCK = 1 << 16
_RAREST_UNACCENTED = 5e-9
_TRADITIONAL_SHARE = 0.3
_RARE_WORD_BIAS = 3  # The network serves the words that the lexicon lacks, which are rare ones.
_FORMS_WEIGHT = 0.25  # Of the listed words' weight.
SHORT_LIST_END = 1e-6
# The frequency assumed for a web word that is missing from a long list, and from a short one.
_WEB_FREQUENCY = {False: 2e-8, True: 2e-7}
# How a word stands in a dictionary or a web list. Its best grade counts.
_AS_TYPED, _CAPITALISED, _WITH_ACCENTS = 1.0, 0.5, 0.25


class WordStats(NamedTuple):
    """Each matrix has a row for each word and a column for each language."""

    languages: tuple[str, ...]
    words: list[str]
    scripts: np.ndarray
    keys: np.ndarray  # As `Strings.keys` gives them.
    frequency: csr_array
    weight: csr_array  # How often the network should meet the word as the language.
    in_dictionary: csr_array
    on_web: csr_array
    short_list: np.ndarray  # Whether a language's list stops at `SHORT_LIST_END`.


class _MatrixBuilder:
    """Numbers words as they turn up, and adds up amounts for each word and language."""

    def __init__(self, languages: int) -> None:
        self.languages = languages
        self.numbers: dict[str, int] = {}
        self._cells: dict[str, list[tuple[np.ndarray, ...]]] = defaultdict(list)

    def add(self, column: int, words: np.ndarray, **amounts: np.ndarray | float) -> None:
        rows = np.array([self.numbers.setdefault(w, len(self.numbers)) for w in words], np.int32)
        for name, values in amounts.items():
            self._note(name, column, rows, values)

    def grade(self, name: str, column: int, texts: dict[float, str]) -> None:
        """Give each numbered word the best grade among the texts that hold it."""
        grades = np.zeros(len(self.numbers) + 1, np.float32)
        for grade, text in sorted(texts.items()):
            grades[[self.numbers.get(word, -1) for word in text.split()]] = grade
        rows = np.flatnonzero(grades[:-1]).astype(np.int32)
        self._note(name, column, rows, grades[rows])

    def _note(self, name: str, column: int, rows: np.ndarray, values: np.ndarray | float) -> None:
        cells = rows, np.full_like(rows, column), np.full(len(rows), values, np.float32)
        self._cells[name].append(cells)

    def matrix(self, name: str) -> csr_array:
        rows, columns, values = map(np.concatenate, zip(*self._cells[name], strict=True))
        return csr_array((values, (rows, columns)), shape=(len(self.numbers), self.languages))


def _tokens(
    entries: Sequence[str], amounts: np.ndarray, own_scripts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of the entries that are in a wanted script, each with its entry's amount."""
    tokens, counts = tokenise(entries)
    keep = own_scripts[word_scripts(tokens)]
    return np.array(tokens[keep].tolist(), object), np.repeat(amounts, counts)[keep]


def _variants(
    language: str, tokens: np.ndarray, unaccented_share: float
) -> list[tuple[np.ndarray, float]]:
    """Other ways in which people type the tokens, and how commonly."""
    text = " ".join(tokens)
    typed = [(without_accents(text), unaccented_share)]
    if language == "zh":
        typed = [(opencc.OpenCC("s2t").convert(text), _TRADITIONAL_SHARE)]
    if language == "ro":  # Older fonts and keyboards have only the cedilla forms.
        typed.append((text.replace("ș", "ş").replace("ț", "ţ"), 3 * unaccented_share))
    return [(np.array(variant.split(), object), share) for variant, share in typed]


def _dictionary(language: str) -> list[str]:
    name = _DICTIONARY_NAMES.get(language, language)
    if name not in SUPPORTED_LANGUAGES:
        return []
    return list(DefaultDictionaryFactory(cache_max_size=0).get_dictionary(name))


def _web_lists(folder: str, languages: Sequence[str]) -> dict[str, Path]:
    files = {path.name.lower(): path for path in Path(folder).glob("*")} if folder else {}
    found = {name: files[f"{name}.txt"] for name in languages if f"{name}.txt" in files}
    if folder and not found:
        raise JaxlangError(f"{folder}: no word list there, such as {languages[0]}.txt")
    return found


def _entries(path: Path | None, encoding: str) -> list[str]:
    if path is None:
        return []
    with open_file(path) as stream:
        return list(read_lines(stream, path, encoding))


def _graded(entries: list[str], scripts: np.ndarray) -> tuple[np.ndarray, dict[float, str]]:
    """A list's distinct tokens, and those of each grade as one text, which takes less memory."""
    tokens, small = _tokens(entries, np.array([e.islower() for e in entries], bool), scripts)
    text = " ".join(tokens)
    grades = {
        _AS_TYPED: " ".join(tokens[small]),
        _CAPITALISED: text,
        _WITH_ACCENTS: without_accents(text),
    }
    return np.array(list(dict.fromkeys(tokens)), object), grades


def _scripts_and_keys(words: list[str]) -> Iterator[np.ndarray]:
    blocks = (Strings.of(words[i : i + _BLOCK]) for i in range(0, len(words), _BLOCK))
    return map(np.concatenate, zip(*((word_scripts(b), b.keys()) for b in blocks), strict=True))


def read_word_stats(config: DetectorData) -> WordStats:
    """Scripts that only one language uses are left out, since the script settles the matter."""
    languages = tuple(dict.fromkeys(config.languages))
    shared, rng = shared_script_mask(languages), np.random.default_rng(config.split_seed)
    short_list = np.array([name not in wordfreq.available_languages("large") for name in languages])
    builder, graded, lists = (
        _MatrixBuilder(len(languages)),
        {},
        _web_lists(config.lists_path, languages),
    )

    def add_unlisted(column: int, words: np.ndarray, weight: float) -> None:
        builder.add(column, words, weight=weight)
        bare = np.array(without_accents(" ".join(words[::10])).split(), object)
        builder.add(column, bare, weight=weight * 10 * config.unaccented_share)

    for column in np.flatnonzero(shared.any(0)).tolist():
        language, scripts = languages[column], shared[:, column]
        report_progress("Reading word lists", column, len(languages), language)
        bands = frequency_bands(language, "best")
        amounts = np.repeat([frequency for frequency, _ in bands], [len(band) for _, band in bands])
        tokens, frequency = _tokens([word for _, band in bands for word in band], amounts, scripts)
        weight = occurrence_probability(_RARE_WORD_BIAS * frequency)
        builder.add(column, tokens, frequency=frequency, weight=weight)
        for typed, share in _variants(language, tokens, config.unaccented_share):
            new = (typed != tokens) & (share * frequency >= _RAREST_UNACCENTED)
            builder.add(
                column, typed[new], frequency=share * frequency[new], weight=share * weight[new]
            )

        web, graded["web", column] = _graded(
            _entries(lists.get(language), config.encoding), scripts
        )
        assumed = np.array(_RARE_WORD_BIAS * _WEB_FREQUENCY[bool(short_list[column])])
        listed = set(tokens)
        add_unlisted(
            column, web[[w not in listed for w in web]], float(occurrence_probability(assumed))
        )

        forms, graded["dictionary", column] = _graded(_dictionary(language), scripts)
        if short_list[column] and len(forms):
            forms = rng.permutation(forms)[:_MOST_FORMS]
            add_unlisted(column, forms, _FORMS_WEIGHT * weight.sum() / len(forms))

    for (name, column), texts in graded.items():
        builder.grade(name, column, texts)
    report_progress("Reading word lists", len(languages), len(languages))
    matrices = map(builder.matrix, ("frequency", "weight", "dictionary", "web"))
    words = list(builder.numbers)
    frequencies, weights, in_dictionary, on_web = matrices
    scripts, keys = _scripts_and_keys(words)
    return WordStats(
        languages, words, scripts, keys, frequencies, weights, in_dictionary, on_web, short_list
    )
