"""The labelled sets."""

import lzma
import unicodedata
from pathlib import Path
from typing import NamedTuple

import regex

from jaxlang.detector.languages import LANGUAGES, resolve

NAMES = ("lingua75-words", "lingua75-pairs", "lingua75-sentences", "lingua20-words")


class Labelled(NamedTuple):
    texts: list[str]
    labels: list[str]


def find(folder: Path, name: str) -> Path:
    paths = sorted(folder.glob(f"{name}.tsv*"))
    if not paths:
        raise SystemExit(f"{folder} has no {name}.tsv or {name}.tsv.xz")
    return paths[0]


def read(path: Path) -> Labelled:
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    lines = data.decode().removesuffix("\n").split("\n")
    texts, codes = zip(*(line.rsplit("\t", 1) for line in lines), strict=True)
    return Labelled(list(texts), [resolve(code, LANGUAGES)[0] for code in codes])


def unaccented(words: Labelled) -> Labelled:
    """Every combining mark removed. This is not jaxlang's own rule, which its model has seen."""
    bare = (regex.sub(r"\p{M}", "", unicodedata.normalize("NFD", text)) for text in words.texts)
    return Labelled(list(bare), words.labels)


def load_sets(folder: Path) -> dict[str, Labelled]:
    sets = {name: read(find(folder, name)) for name in NAMES}
    return sets | {"lingua20-words, accents removed": unaccented(sets["lingua20-words"])}
