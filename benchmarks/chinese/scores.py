"""Accuracy, from the public API alone."""

import math
import random
from collections.abc import Sequence
from pathlib import Path

from jaxlang import CharPredictor, Typo
from jaxlang.chinese.api import apply_typos
from jaxlang.chinese.documents.formats import read_prose
from jaxlang.chinese.documents.sources import find_sources, open_source
from jaxlang.data.corpus.normalise import HAN


def read_sentences(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").replace("_", " ").splitlines()


def _sample[T](items: Sequence[T], share: float) -> list[T]:
    """The same on every run, and part of any larger sample."""
    return random.Random(0).sample(items, len(items))[: math.ceil(share * len(items))]


def _top(answers: list[str], guesses: list[list]) -> list[float]:
    hits = [[c.value == a for c in found] for a, found in zip(answers, guesses, strict=True)]
    return [sum(any(row[:k]) for row in hits) / len(hits) for k in (1, 5)]


def _characters(sentences: list[str], share: float) -> list[tuple[str, str, str]]:
    found = [(s[: m.start()], m[0], s[m.end() :]) for s in sentences for m in HAN.finditer(s)]
    return _sample(found, share)


def cloze(chinese: CharPredictor, sentences: list[str], share: float) -> list[float]:
    """Top-1 and top-5 for each Han character, from the rest of its sentence."""
    cases = _characters(sentences, share)
    blanks = chinese.fill(f"{before}_{after}" for before, _, after in cases)
    return _top([answer for _, answer, _ in cases], [blank for (blank,) in blanks])


def next_character(chinese: CharPredictor, sentences: list[str], share: float) -> list[float]:
    cases = _characters(sentences, share)
    following = chinese.complete((before for before, _, _ in cases), max_length=1)
    return _top([answer for _, answer, _ in cases], following)


def _above(typos: list[Typo], threshold: float) -> list[Typo]:
    return [typo for typo in typos if typo.probability >= threshold]


def spelling(
    chinese: CharPredictor, path: Path, thresholds: Sequence[float], share: float
) -> list[list[float]]:
    """For each threshold: strict F1, lenient F1, and the share of clean sentences changed.

    A hit is a faulty sentence made exactly right.
    """
    lines = path.read_text("utf-8").removesuffix("\n").split("\n")
    rows = [line.split("\t") for line in _sample(lines, share)]
    found, scores = chinese.check((wrong for wrong, _ in rows), min(thresholds)), []
    faulty = sum(wrong != right for wrong, right in rows)
    for threshold in thresholds:
        results = [
            (wrong, right, apply_typos(wrong, _above(typos, threshold)))
            for (wrong, right), typos in zip(rows, found, strict=True)
        ]
        hits = sum(wrong != right == out for wrong, right, out in results)
        changed = sum(wrong != out for wrong, _, out in results)
        alarms = sum(wrong == right != out for wrong, right, out in results)
        strict, lenient = 2 * hits / (changed + faulty), 2 * hits / (hits + alarms + faulty)
        scores.append([strict, lenient, alarms / max(len(rows) - faulty, 1)])
    return scores


def suggestions(
    chinese: CharPredictor, folder: Path, thresholds: Sequence[float], share: float
) -> list[float]:
    """For each threshold, the suggestions in 10,000 Han characters of the documents' prose."""
    han, typos = 0, []
    for source in _sample(find_sources([str(folder)], None), share):
        text = open_source(source, "utf-8").text
        han += len(HAN.findall(read_prose(text, source.text_format).text))
        typos += chinese.check(text, min(thresholds), format=source.text_format)
    return [1e4 * len(_above(typos, threshold)) / han for threshold in thresholds]
