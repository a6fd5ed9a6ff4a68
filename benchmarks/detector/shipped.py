"""What is measured of jaxlang alone: refusal, calibration, each language, and start-up."""

import csv
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.detector.sets import Labelled, find, load_sets
from benchmarks.timing import REPEATS, ROOT, time_command
from jaxlang import LanguageDetector
from jaxlang.detector.api import SHIPPED
from jaxlang.detector.build.datasets import listed_sentences, unlisted_sentences

_FIRST_WORD = """
import time
from jaxlang import LanguageDetector
start = time.perf_counter()
LanguageDetector.load().detect("schön")
print(time.perf_counter() - start)
"""


def calibration_error(detector: LanguageDetector, given: Labelled, among: set[str] | None) -> float:
    """The expected gap between confidence and accuracy, over 15 equal bands of confidence."""
    ranked = zip(detector.rank(given.texts, 1, among), given.labels, strict=True)
    confidence, right = np.array([(r[0][1], r[0][0] == label) for r, label in ranked if r]).T
    gaps = np.bincount((confidence * 15).astype(int).clip(0, 14), confidence - right)
    return float(np.abs(gaps).sum() / len(right))


def _by_label(hits: np.ndarray, labels: list[str]) -> dict[str, float]:
    names, numbers = np.unique(labels, return_inverse=True)
    return dict(zip(names.tolist(), np.bincount(numbers, hits) / np.bincount(numbers), strict=True))


def _held_out(detector: LanguageDetector, folder: Path) -> Labelled:
    texts, labels = listed_sentences(str(find(folder, "tuning")), detector.languages, held_out=True)
    return Labelled(texts, [detector.languages[label] for label in labels])


def _accuracy(
    detector: LanguageDetector, given: Labelled, among: set[str] | None
) -> dict[str, float]:
    answers = np.array(detector.detect(given.texts, among), object)
    return _by_label(answers == np.array(given.labels, object), given.labels)


def quality(folder: Path) -> dict[str, float]:
    """With all languages and the default priors, unless a name says otherwise."""
    detector, sets = LanguageDetector.load(), load_sets(folder)
    held_out, unlisted = (
        _held_out(detector, folder),
        unlisted_sentences(str(find(folder, "others")), True),
    )

    def refused(texts: list[str]) -> np.ndarray:
        return np.array([answer is None for answer in detector.detect(texts)])

    by_language, nones = (
        _accuracy(detector, held_out, None),
        refused([text for text, _ in unlisted]),
    )
    by_unlisted = _by_label(nones, [code for _, code in unlisted])
    results = {
        f"held-out sentences right, mean of {len(by_language)} languages": statistics.mean(
            by_language.values()
        ),
        "held-out sentences refused": refused(held_out.texts).mean(),
        "held-out sentences, calibration error": calibration_error(detector, held_out, None),
        "unlisted sentences refused": nones.mean(),
        f"unlisted sentences refused, mean of {len(by_unlisted)} languages": statistics.mean(
            by_unlisted.values()
        ),
    }
    for name in ("lingua75-words", "lingua75-sentences"):
        given = sets[name]
        results |= {
            f"{name} right": np.average(np.array(detector.detect(given.texts)) == given.labels),
            f"{name} refused": refused(given.texts).mean(),
            f"{name}, calibration error": calibration_error(detector, given, None),
            f"{name} among the 75, calibration error": calibration_error(
                detector, given, set(given.labels)
            ),
        }
    return results


def by_language(folder: Path) -> dict[str, dict[str, float]]:
    """For each set, the accuracy in each of its languages."""
    detector, sets = LanguageDetector.load(), load_sets(folder)
    return {"held-out sentences": _accuracy(detector, _held_out(detector, folder), None)} | {
        name: _accuracy(detector, given, set(given.labels))
        for name, given in sets.items()
        if name.startswith("lingua75")
    }


def start_up(folder: Path) -> dict[str, str]:
    """Each time is the median of several new processes."""
    loads = [
        float(subprocess.check_output([sys.executable, "-c", _FIRST_WORD], cwd=ROOT))
        for _ in range(REPEATS)
    ]
    results = {
        "the model file": f"{SHIPPED.stat().st_size / 1e6:.1f} MB",
        "from load() to the first known word": f"{statistics.median(loads):.2f} s",
    }
    texts = load_sets(folder)["lingua75-sentences"].texts * 10
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", newline="", suffix=".csv") as table:
        csv.writer(table).writerows([("id", "text"), *enumerate(texts)])
        table.flush()
        for title, arguments in {
            "jaxlang detect schön": ["schön"],
            "jaxlang detect quatschlautigkeiten": ["quatschlautigkeiten"],
            f"jaxlang detect --column, {len(texts):,} sentences": [
                f"--file={table.name}",
                "--column=text",
            ],
        }.items():
            times = [time_command("detect", *arguments)[0] for _ in range(REPEATS)]
            results[title] = f"{statistics.median(times):.2f} s"
    return results
