"""Accuracy, from the public API alone."""

import re
from pathlib import Path

import pypinyin

from jaxlang import CharPredictor, JaxlangError
from jaxlang.chinese.build.corrections import Correction
from jaxlang.data.corpus.normalise import HAN

_CLAUSE = re.compile(r"[\u4e00-\u9fff]+")


def read_sentences(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").replace("_", " ").splitlines()


def _top(answers: list[str], scored: list[list]) -> dict[str, float]:
    hits = [[c.value == a for c in found] for a, found in zip(answers, scored, strict=True)]
    return {f"top{k}": sum(any(row[:k]) for row in hits) / len(hits) for k in (1, 5)}


def guessing(chinese: CharPredictor, sentences: list[str]) -> dict[str, dict[str, float]]:
    """Each Han character in turn, from the rest of its sentence and from the part before it."""
    positions = [(sentence, m.start()) for sentence in sentences for m in HAN.finditer(sentence)]
    answers = [sentence[i] for sentence, i in positions]
    blanks = chinese.fill(f"{sentence[:i]}_{sentence[i + 1 :]}" for sentence, i in positions)
    following = chinese.complete((sentence[:i] for sentence, i in positions), max_length=1)
    return {
        "cloze": _top(answers, [blank for (blank,) in blanks]),
        "next": _top(answers, following),
    }


def typing(chinese: CharPredictor, sentences: list[str]) -> float:
    """The share of characters right, each clause typed as unseparated pinyin after its context."""
    right = total = 0
    for sentence in sentences:
        for clause in _CLAUSE.finditer(sentence):
            pinyin = "".join(pypinyin.lazy_pinyin(clause[0]))
            total += len(clause[0])
            try:
                best = chinese.complete(sentence[: clause.start()], top_k=1, pinyin=pinyin)[0].value
            except JaxlangError:
                continue
            right += sum(a == b for a, b in zip(best, clause[0], strict=False))
    return right / total


def spelling(chinese: CharPredictor, rows: list[Correction]) -> dict[str, float]:
    """By sentence, but for the share of edits. A hit is a faulty sentence made exactly right."""
    outputs = chinese.correct(row.wrong for row in rows)
    results = [(row.wrong, row.right, out) for row, out in zip(rows, outputs, strict=True)]
    faulty = sum(wrong != right for wrong, right, _ in results)
    hits = sum(wrong != right == out for wrong, right, out in results)
    changed = sum(wrong != out for wrong, _, out in results)
    alarms = sum(wrong == right != out for wrong, right, out in results)
    edits = [o == r for texts in results for w, r, o in zip(*texts, strict=True) if o != w]
    return {
        "strict_f1": 2 * hits / (changed + faulty),
        "lenient_f1": 2 * hits / (hits + alarms + faulty),
        "clean_changed": alarms / max(len(rows) - faulty, 1),
        "edits_right": sum(edits) / max(len(edits), 1),
    }
