"""Measures one system's accuracy or speed."""

import json
import random
import statistics
import sys
import time
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.detector.sets import load_sets
from benchmarks.detector.systems import SYSTEMS

ROUNDS, SINGLE_CALLS = 5, 5_000
SLOW = ("lingua", "langidentify")
SLOW_STRIDE, SLOW_SAMPLE = 10, 1_000  # Those two are scored on every tenth text, and timed on few.


def accuracy(name: str, folder: Path) -> dict[str, float]:
    """On each set, among that set's languages."""
    system_for = lru_cache(1)(lambda languages: SYSTEMS[name](list(languages)))
    scores, stride = {}, SLOW_STRIDE if name in SLOW else 1
    for title, (texts, labels) in load_sets(folder).items():
        answers = system_for(tuple(sorted(set(labels)))).many(texts[::stride])
        scores[title] = np.mean(np.array(answers, object) == np.array(labels[::stride], object))
    return scores


def rate(call: Callable[[list[str]], object], texts: list[str]) -> float:
    """Texts a second of CPU time: the median of rounds on texts that no round shares."""
    rates = []
    for share in (texts[i::ROUNDS] for i in range(ROUNDS)):
        start = time.process_time()
        call(share)
        rates.append(len(share) / (time.process_time() - start))
    return statistics.median(rates)


def speed(name: str, folder: Path) -> dict[str, float]:
    """With all of the system's languages, on texts in random order."""
    sets, system = load_sets(folder), SYSTEMS[name](None)
    system.many(sets["lingua75-pairs"].texts[:: 100 if name in SLOW else 1])
    rates = {}
    for kind in ("sentences", "words"):
        texts = sets[f"lingua75-{kind}"].texts
        texts = random.Random(0).sample(texts, len(texts))
        rates[f"{kind} a second, in a list"] = rate(
            system.many, texts[:SLOW_SAMPLE] if name in SLOW else texts
        )
    return rates | {
        "words a second, one a call": rate(lambda w: list(map(system.one, w)), texts[:SINGLE_CALLS])
    }


def measure(task: str, name: str, folder: str) -> dict[str, Any]:
    return {"accuracy": accuracy, "speed": speed}[task](name, Path(folder))


if __name__ == "__main__":
    print(json.dumps(measure(**json.loads(sys.argv[1]))))
