"""What wordfreq and simplemma know of every word: the detector's raw material."""

from typing import NamedTuple

import numpy as np
import opencc
import wordfreq
from scipy.sparse import csr_array
from simplemma.strategies import DefaultDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from jaxlang.config import DetectorData
from jaxlang.data.scripts import HAN, contenders, script_users, word_scripts
from jaxlang.data.splits import assign_splits
from jaxlang.data.text import without_accents
from jaxlang.data.tokens import tokenise
from jaxlang.data.wordlists import FOREIGN_RATIO, chance_of_meeting, frequency_bands
from jaxlang.data.words import WordSplits
from jaxlang.progress import report_progress

_DICTIONARY_NAMES = {"fil": "tl", "sh": "hbs"}
_MOST_FORMS = 1_000_000  # Of a language, taken from its dictionary as new words.
_RAREST_UNACCENTED = 5e-9
_TRADITIONAL_SHARE = 0.3
_RARE_WORD_BIAS = 3  # The network serves the words that the lexicon lacks, which are rare ones.
_FORMS_WEIGHT = 0.5  # Of the listed words' weight; about what the long lists hold past the short.
_SHORT_LIST_END = 1e-6
_FULL_COVERAGE = (
    0.7  # The share of common words that a good dictionary has; the rest are mostly names.
)
_HELD_OUT = 0.02


class Usage(NamedTuple):
    """Each matrix has a row for each word and a column for each language."""

    languages: tuple[str, ...]
    words: list[str]
    frequency: csr_array
    weight: csr_array  # How often the network should meet the word as the language.
    in_dictionary: csr_array
    short_list: np.ndarray  # Whether a language's list stops at one use in a million.


def _tokens(
    entries: list[str], amounts: np.ndarray, own_scripts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of the entries that are in a wanted script, each with its entry's amount."""
    tokens, counts = tokenise(entries)
    keep = own_scripts[word_scripts(tokens)]
    return np.array(tokens, object)[keep], np.repeat(amounts, counts)[keep]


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


def _excuse_thin_dictionaries(
    in_dictionary: csr_array, frequency: csr_array, languages: tuple[str, ...]
) -> csr_array:
    """A dictionary that lacks most common words says little by lacking one: give part credit.

    English words get none, since in another language's list they are likelier to be loans.
    """
    common = frequency >= _SHORT_LIST_END
    coverage = common.multiply(in_dictionary).sum(0) / np.maximum(common.sum(0), 1)
    credit = np.maximum(1 - coverage / _FULL_COVERAGE, 0).astype(np.float32)
    english = in_dictionary @ (np.array(languages) == "en")
    return csr_array(
        in_dictionary.maximum(common.multiply(credit[None]).multiply(1 - english[:, None]))
    )


def read_usage(config: DetectorData) -> Usage:
    """Scripts that only one language uses are left out, since the script settles the matter."""
    languages = tuple(dict.fromkeys(config.languages))
    users, rng = script_users(languages), np.random.default_rng(config.split_seed)
    contested = contenders(users)
    short_list = np.array([name not in wordfreq.available_languages("large") for name in languages])
    numbers: dict[str, int] = {}
    cells: dict[str, list[tuple[np.ndarray, ...]]] = {
        "frequency": [],
        "weight": [],
        "dictionary": [],
    }
    dictionaries = {}

    def note(column: int, tokens: np.ndarray, **amounts: np.ndarray) -> None:
        rows = np.array([numbers.setdefault(token, len(numbers)) for token in tokens], np.int32)
        for name, values in amounts.items():
            cells[name].append(
                (rows, np.full(len(rows), column, np.int32), values.astype(np.float32))
            )

    for column in np.flatnonzero(contested.any(0)).tolist():
        language, scripts = languages[column], contested[:, column]
        report_progress("Reading word lists", column, len(languages), language)
        bands = frequency_bands(language, "best")
        amounts = np.repeat([frequency for frequency, _ in bands], [len(band) for _, band in bands])
        tokens, frequency = _tokens([word for _, band in bands for word in band], amounts, scripts)
        weight = chance_of_meeting(_RARE_WORD_BIAS * frequency)
        note(column, tokens, frequency=frequency, weight=weight)
        for typed, share in _variants(language, tokens, config.unaccented_share):
            new = (typed != tokens) & (share * frequency >= _RAREST_UNACCENTED)
            note(column, typed[new], frequency=share * frequency[new], weight=share * weight[new])

        entries = _dictionary(language)
        forms = _tokens(entries, np.ones(len(entries)), scripts)[0]
        dictionaries[column] = " ".join(forms)
        if short_list[column] and len(forms):
            forms = rng.permutation(forms)[:_MOST_FORMS]
            each = np.full(len(forms), _FORMS_WEIGHT * weight.sum() / len(forms))
            note(column, forms, weight=each)
            bare = np.array(without_accents(" ".join(forms[::10])).split(), object)
            note(column, bare, weight=each[::10] * 10 * config.unaccented_share)

    for column, text in dictionaries.items():
        rows = np.array([numbers.get(form, -1) for form in text.split()], np.int32)
        rows = np.unique(rows[rows >= 0])
        cells["dictionary"].append(
            (rows, np.full(len(rows), column, np.int32), np.ones(len(rows), np.float32))
        )
    report_progress("Reading word lists", len(languages), len(languages))

    def matrix(parts: list[tuple[np.ndarray, ...]]) -> csr_array:
        rows, columns, values = map(np.concatenate, zip(*parts, strict=True))
        return csr_array((values, (rows, columns)), shape=(len(numbers), len(languages)))

    frequencies, weights, in_dictionary = map(matrix, cells.values())
    in_dictionary = _excuse_thin_dictionaries(in_dictionary, frequencies, languages)
    return Usage(languages, list(numbers), frequencies, weights, in_dictionary, short_list)


def network_words(usage: Usage, config: DetectorData) -> WordSplits:
    """A weighted sample of each language's own words. Han characters need no network."""
    rng, cells = np.random.default_rng(config.split_seed), usage.weight.tocoo()
    rows, labels, weights = cells.row, cells.col, cells.data.astype(np.float64)
    frequency, highest = usage.frequency[rows, labels], usage.frequency.max(1).toarray()[rows]
    # A form that only the dictionary has may be as common as the rarest listed word.
    native = np.where(frequency > 0, frequency, _SHORT_LIST_END) * FOREIGN_RATIO**2 > highest
    native &= word_scripts(usage.words)[rows] != HAN
    rows, labels, weights = rows[native], labels[native], weights[native]

    splits = assign_splits(rows, labels, _HELD_OUT, _HELD_OUT, rng)
    lots = rng.random(len(rows)) / weights
    parts = []
    for split, size in enumerate((config.train_words, config.validation_words, config.test_words)):
        chosen = []
        for label in np.unique(labels):
            members = np.flatnonzero((splits == split) & (labels == label))
            members = members[np.argsort(lots[members])]
            if len(members) > size:
                # Priority sampling: the words that stay make up the weight of those that go.
                weights[members] = np.maximum(weights[members], 1 / lots[members[size]])
            chosen.append(members[:size])
        parts.append(np.concatenate(chosen))
    words = [usage.words[row] for row in rows.tolist()]
    sets = WordSplits.of_rows(usage.languages, words, labels, parts)
    return sets._replace(train_weights=weights[parts[0]])
