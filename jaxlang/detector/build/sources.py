"""Reading what each source says of a language's words."""

import lzma
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import wordfreq
from simplemma.strategies import DefaultDictionaryFactory
from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

from jaxlang.config import DetectorData
from jaxlang.data.lines import open_file, read_lines
from jaxlang.data.words.wordlists import frequency_bands
from jaxlang.detector.languages import LANGUAGES, resolve
from jaxlang.errors import JaxlangError

# wordfreq does not say how much text is behind a list, so these are its weights, in tokens.
_WORDFREQ_TOKENS = {"large": 3e8, "small": 3e7}
# A source counts as no more text than this. Subtitles and Bibles are unlike most text.
_MOST_TOKENS = {"subtitles": 1e7, "unilex-bible": 1e5, "wikipedia": 5e7}
# Subtitles in these languages hold much of their neighbours' text.
_MIXED_SUBTITLES = {"hr": 1e5, "sr": 1e5, "ms": 5e5}
_DISCOUNT = 0.7  # A word that a small text has once is far rarer than its count says.
_DICTIONARY_NAMES = {"fil": "tl", "bs": "hbs", "hr": "hbs", "sr": "hbs"}


class Counts(NamedTuple):
    """One source's entries for one language."""

    entries: list[str]
    frequencies: np.ndarray
    tokens: float  # The size of the text, as far as it counts.


def lines_of(path: Path, encoding: str) -> list[str]:
    """The lines of a text file, which may be compressed with xz."""
    with open_file(path) as file:
        stream = lzma.open(file) if path.suffix == ".xz" else file  # noqa: SIM115
        return list(read_lines(stream, path, encoding))


def _by_language(folder: str, pattern: str, example: str) -> dict[str, list[Path]]:
    """The files that are named for a language, as in `de.txt` or `srp_latn.traineddata`."""
    found = defaultdict(list)
    for path in sorted(Path(folder).glob(pattern)) if folder else []:
        if len(meant := resolve(path.name.split(".")[0], LANGUAGES)) == 1:
            found[meant[0]].append(path)
    if folder and not found:
        raise JaxlangError(f"{folder}: no word list there, such as {example}")
    return dict(found)


class Sources:
    """wordfreq, simplemma, and the folders of counts and of web words that the config names."""

    def __init__(self, config: DetectorData) -> None:
        self._encoding = config.encoding
        self._counts = _by_language(config.counts_path, "*/*.tsv*", "news/de.tsv")
        self._lists = _by_language(config.lists_path, "*.t[xr]*", "de.txt or deu.traineddata")
        # Its `sh` mixes three languages.
        self._in_wordfreq = set(wordfreq.available_languages()) & set(LANGUAGES)
        available = self._in_wordfreq | set(self._counts)
        wanted = {code: resolve(code, available) for code in config.languages or sorted(available)}
        if missing := [code for code, meant in wanted.items() if not meant]:
            raise JaxlangError(
                f"no source has counts for {missing[0]!r}; wordfreq and data.counts_path have "
                + " ".join(sorted(available))
            )
        self.languages = tuple(dict.fromkeys(code for meant in wanted.values() for code in meant))

    def counts(self, language: str) -> Iterator[Counts]:
        if language in self._in_wordfreq:
            size = "large" if language in wordfreq.available_languages("large") else "small"
            of_bands, bands = zip(*frequency_bands(language, size), strict=True)
            entries = [entry for band in bands for entry in band]
            sizes = list(map(len, bands))
            yield Counts(entries, np.repeat(of_bands, sizes), _WORDFREQ_TOKENS[size])
        for path in self._counts.get(language, []):
            cells = "\t".join(filter(None, lines_of(path, self._encoding))).split("\t")
            try:
                counts = np.array(cells[1::2], np.float64).reshape(len(cells[::2]))
            except ValueError:
                raise JaxlangError(f"{path}: each line must be a word, a tab and a count") from None
            most = _MOST_TOKENS.get(source := path.parent.name, np.inf)
            most = _MIXED_SUBTITLES.get(language, most) if source == "subtitles" else most
            frequencies = np.maximum(counts - _DISCOUNT, 0) / counts.sum()
            yield Counts(cells[::2], frequencies, min(counts.sum(), most))

    def web_words(self, language: str) -> list[str]:
        return [
            word
            for path in self._lists.get(language, [])
            for word in (
                lines_of(path, self._encoding) if path.suffix == ".txt" else _tesseract_words(path)
            )
        ]

    def word_forms(self, language: str) -> list[str]:
        if (name := _DICTIONARY_NAMES.get(language, language)) not in SUPPORTED_LANGUAGES:
            return []
        return list(DefaultDictionaryFactory(cache_max_size=0).get_dictionary(name))


def _tesseract_words(path: Path) -> list[str]:
    """The word list in one of Tesseract's language files, if it has one."""
    with tempfile.TemporaryDirectory() as folder:
        letters, graph, words = (
            Path(folder, f"x.lstm-{n}") for n in ("unicharset", "word-dawg", "")
        )
        extract = ["combine_tessdata", "-e", str(path), str(letters), str(graph)]
        if subprocess.run(extract, capture_output=True).returncode:
            return []
        subprocess.run(["dawg2wordlist", letters, graph, words], check=True, capture_output=True)
        return lines_of(words, "utf-8")
