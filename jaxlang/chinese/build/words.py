"""The lexicon, from wordfreq's Chinese words and the user's lists of terms."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from jaxlang.chinese.hashed_runs import HashedRuns, hash_rows
from jaxlang.chinese.lexicon import IDIOM, LONGEST_WORD, TERM, ZIPF_BITS, ZIPF_STEP, Lexicon
from jaxlang.chinese.ngrams import pair
from jaxlang.data.corpus.normalise import is_han, normalise_chinese
from jaxlang.data.corpus.sources import corpus_files, read_blocks
from jaxlang.data.vocabulary import UNK, Vocabulary
from jaxlang.errors import JaxlangError

_IDIOM_FILES = "chengyu", "idiom", "成语"
_MIN_ZIPF, _MIN_HOMOPHONE_ZIPF, _HOMOPHONES = 1.8, 3.0, 3
_TERM_LISTINGS = 12  # At most; a term is listed once for each doubling of its count.


class Terms(NamedTuple):
    counts: dict[str, int]
    idioms: frozenset[str]


def read_terms(path: str, encoding: str) -> Terms:
    """A term on each line, then optionally a count. A file's name says if it holds idioms."""
    counts, idioms = dict[str, int](), set[str]()
    for file in corpus_files(path) if path else []:
        text = normalise_chinese(
            "\n".join(block for block, _ in read_blocks(file, encoding, "", False))
        )
        rows = (line.replace(",", " ").replace('"', " ").split() for line in text.split("\n"))
        own = {row[0]: row[1:2] for row in rows if row and is_han(row[0]).all()}
        if not own:
            raise JaxlangError(f"{file}: no line starts with a Chinese term")
        for term, count in own.items():
            times = int(count[0]) if count and count[0].isdecimal() else 8
            counts[term] = max(counts.get(term, 0), times)
        if any(name in file.name.lower() for name in _IDIOM_FILES):
            idioms.update(own)
    return Terms(counts, frozenset(idioms))


def word_frequencies(terms: Terms) -> dict[str, float]:
    """wordfreq's words, without the misspelt idioms that it counted on the web.

    It also writes every 乾 as 干, even in 乾坤. OpenCC knows the words that keep it.
    """
    import wordfreq

    listed = wordfreq.get_frequency_dict("zh", "large")
    words = [word for word in listed if is_han(word).all()]
    restored = normalise_chinese("\n".join(words).replace("干", "乾")).split("\n")
    nearly = {(w[:i], w[i + 1 :]): w for w in sorted(terms.idioms) if len(w) == 4 for i in range(4)}
    frequencies: dict[str, float] = defaultdict(float)
    for word, form in zip(words, restored, strict=True):
        idioms = (nearly.get((form[:i], form[i + 1 :])) for i in range(len(form)))
        rarer = any(listed.get(idiom, 0) > 3 * listed[word] for idiom in idioms if idiom)
        if form in terms.counts or not rarer:
            frequencies[form] += listed[word]
    return frequencies


def listings(frequencies: dict[str, float], terms: Terms, text_words: int) -> dict[str, int]:
    """How often the n-grams count each word and term, as if in a text of `text_words`."""
    counts = {word: round(frequency * text_words) for word, frequency in frequencies.items()}
    for term, count in terms.counts.items():
        counts[term] = max(counts.get(term, 0), min(count.bit_length() // 2, _TERM_LISTINGS))
    return counts


def build_lexicon(
    vocabulary: Vocabulary, sounds: np.ndarray, frequencies: dict[str, float], terms: Terms
) -> Lexicon:
    zipfs = {word: math.log10(frequency) + 9 for word, frequency in frequencies.items()}
    entries = {w: min(round(z / ZIPF_STEP), ZIPF_BITS) for w, z in zipfs.items() if z >= _MIN_ZIPF}
    for term in terms.counts:
        entries[term] = entries.get(term, 0) | TERM | IDIOM * (term in terms.idioms)
    hashes, values = [], []
    for length in range(1, LONGEST_WORD + 1):
        words = [word for word in entries if len(word) == length]
        rows = vocabulary.encode("".join(words)).reshape(-1, length)
        known = (rows != UNK).all(1)
        hashes.append(hash_rows(rows[known]))
        values.append(np.array([entries[word] for word in words], np.uint8)[known])
    distinct, firsts = np.unique(np.concatenate(hashes), return_index=True)

    common = [
        word for word, zipf in zipfs.items() if len(word) == 2 and zipf >= _MIN_HOMOPHONE_ZIPF
    ]
    pairs = vocabulary.encode("".join(sorted(common, key=lambda word: -zipfs[word]))).reshape(-1, 2)
    pairs = pairs[sounds[pairs].all(1)]
    keys = pair(*sounds[pairs].T)
    pairs, keys = pairs[keys.argsort(kind="stable")], np.sort(keys)
    homophones = pairs[np.arange(len(keys)) - keys.searchsorted(keys) < _HOMOPHONES]
    return Lexicon(HashedRuns(distinct, np.concatenate(values)[firsts]), homophones)
