"""The labelled sets: the given files, and three that are derived from them."""

import random
import unicodedata
from pathlib import Path
from typing import NamedTuple

import regex

SHORT_WORDS = 500


class Labelled(NamedTuple):
    texts: list[str]
    labels: list[str]


def read(path: Path) -> Labelled:
    lines = path.read_bytes().decode().removesuffix("\n").split("\n")
    return Labelled(*map(list, zip(*(line.rsplit("\t", 1) for line in lines), strict=True)))


def words_in(sentence: str) -> list[str]:
    return regex.findall(r"(?<![\w'’-])[\p{L}\p{M}]+(?![\w'’-])", sentence.lower())


def short_words(sentences: Labelled) -> Labelled:
    """Words of one to four letters, drawn as they fall in running text."""
    found: dict[str, list[str]] = {}
    for sentence, label in zip(*sentences, strict=True):
        found.setdefault(label, []).extend(word for word in words_in(sentence) if len(word) <= 4)
    rng = random.Random(0)
    drawn = [
        (w, label)
        for label, words in found.items()
        for w in rng.sample(words, min(SHORT_WORDS, len(words)))
    ]
    return Labelled(*map(list, zip(*drawn, strict=True)))


def unaccented(words: Labelled) -> Labelled:
    """Every combining mark removed. This is not jaxlang's own rule, which its model has seen."""
    bare = (regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", text)) for text in words.texts)
    return Labelled(list(bare), words.labels)


def load_sets(folder: Path) -> dict[str, Labelled]:
    sets = {path.stem: read(path) for path in sorted(folder.glob("*.tsv"))}
    for name, given in list(sets.items()):
        if name.endswith("-words"):
            sets[f"{name}, accents removed"] = unaccented(given)
        if name.endswith("-sentences"):
            sets[f"{name}, words of 1 to 4 letters"] = short_words(given)
    return sets


def distinct_words(sets: dict[str, Labelled]) -> tuple[list[str], list[str]]:
    """For timing: the distinct words of the largest set, shuffled, and that set's languages."""
    texts, labels = max(sets.values(), key=lambda given: sum(map(len, given.texts)))
    words = sorted({word for text in texts for word in words_in(text)})
    random.Random(0).shuffle(words)
    return words, sorted(set(labels))
