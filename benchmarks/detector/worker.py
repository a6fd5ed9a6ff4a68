"""Measures one system on every set."""

import json
import statistics
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.detector.sets import Labelled, distinct_words, load_sets
from benchmarks.detector.systems import SYSTEMS
from jaxlang.detector.api import SHIPPED, LanguageDetector
from jaxlang.detector.scorer import load_scorer
from jaxlang.detector.tokeniser import tokenise
from jaxlang.weights import ModelFile

ROUNDS, SINGLE_CALLS = 5, 5_000


def in_lexicon(words: list[str]) -> np.ndarray:
    """Whether jaxlang answers without its network."""
    scorer = load_scorer(ModelFile.load(SHIPPED))
    tokens, counts = tokenise(words)
    owners = np.repeat(np.arange(len(words)), counts)
    return np.bincount(owners, scorer.without_network(tokens)[1], len(words)) == 0


def calibration_error(given: Labelled) -> float:
    """The expected gap between confidence and accuracy, over 15 equal bands of confidence."""
    ranked = LanguageDetector.load().rank(given.texts, 1, set(given.labels))
    answers = [
        (r[0].probability, r[0].value == label)
        for r, label in zip(ranked, given.labels, strict=True)
        if r
    ]
    confidence, right = np.array(answers).T
    return float(
        np.abs(np.bincount((confidence * 15).astype(int).clip(0, 14), confidence - right)).sum()
        / len(right)
    )


def rate(call: Any, words: list[str]) -> float:
    """Words a second: the median of rounds on words that no round shares."""
    rates = []
    for share in (words[i::ROUNDS] for i in range(ROUNDS)):
        start = time.perf_counter()
        call(share)
        rates.append(len(share) / (time.perf_counter() - start))
    return statistics.median(rates)


def measure(name: str, folder: str) -> dict[str, Any]:
    sets, system_for = (
        load_sets(Path(folder)),
        cache(lambda languages: SYSTEMS[name](list(languages))),
    )
    words, languages = distinct_words(sets)
    system = system_for(tuple(languages))
    system.many(["warm", "zxqvkj"] * 50)
    known = [
        word
        for word, is_known in zip(words, in_lexicon(words[: 2 * SINGLE_CALLS]), strict=False)
        if is_known
    ]
    result: dict[str, Any] = {
        "distinct_words": len(words),
        "words_per_second": rate(system.many, words),
        "single_calls_per_second": rate(
            lambda share: list(map(system.one, share)), known[:SINGLE_CALLS]
        ),
        "sets": {},
    }
    # By language list, since eldc holds one list for the whole process.
    for title, given in sorted(
        sets.items(), key=lambda item: sorted(set(item[1].labels)) != languages
    ):
        answers = system_for(tuple(sorted(set(given.labels)))).many(given.texts)
        right = np.array(answers, object) == np.array(given.labels, object)
        scores = result["sets"][title] = {"accuracy": right.mean()}
        if name == "jaxlang":
            scores["calibration_error"] = calibration_error(given)
            if title.endswith("-words"):
                listed = in_lexicon(given.texts)
                scores |= {
                    "known_share": listed.mean(),
                    "known": right[listed].mean(),
                    "unknown": right[~listed].mean(),
                }
    return result


if __name__ == "__main__":
    print(json.dumps(measure(**json.loads(sys.argv[1]))))
