"""Characters right from pinyin as people type it, and the time that a keystroke takes.

python -m benchmarks.chinese.pinyin SENTENCES [--baseline=CHECKOUT] [--every=1] [--only=ROW]

SENTENCES is a Chinese text file with a sentence on each line. Each run of Han characters is typed
after its sentence's true beginning, as pypinyin reads it. CHECKOUT is a folder that holds another
version of the package, whose keystrokes are timed in turn with this one's.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from string import ascii_lowercase

import pypinyin

from benchmarks.chinese.scores import read_sentences
from benchmarks.timing import ROOT, describe_machine, markdown_table
from jaxlang import CharPredictor
from jaxlang.chinese.pinyin_spellings import NEIGHBOURS

Style = Callable[[list[str], random.Random], str]
Run = tuple[str, str, list[str]]  # The text before, the characters, and their syllables.

_FUZZY = {"^([zcs])h": r"\1", "^([zcs])(?!h)": r"\1h", "^n": "l", "^l": "n"}
_FUZZY |= {"([ie]n)g$": r"\1", "([ie]n)$": r"\1g"}
_TIMED_RUNS, _ROUNDS = 12, 2
# It uses only the public API, so that any version can run it.
_TIMER = """
import json, sys, time, jaxlang
chinese, seconds = jaxlang.CharPredictor.load(), []
chinese.complete("", pinyin="nihao")
for text, pinyin in json.load(sys.stdin):
    start = time.process_time()
    try:
        chinese.complete(text, pinyin=pinyin)
    except jaxlang.JaxlangError:
        pass
    seconds.append(time.process_time() - start)
print(json.dumps(seconds))
"""


def with_slip(syllables: list[str], rng: random.Random) -> str:
    """Two letters swapped, one missing, any extra one, or a neighbouring key: each as often."""
    letters = "".join(syllables)
    while True:
        i = rng.randrange(len(letters))
        before, letter, after = letters[:i], letters[i], letters[i + 1 :]
        typed = rng.choice(
            [
                before + after[:1] + letter + after[1:],
                before + after,
                before + letter + rng.choice(ascii_lowercase) + after,
                before + rng.choice(NEIGHBOURS.get(letter, "a")) + after,
            ]
        )
        if typed not in ("", letters):
            return typed


def with_fuzzy_sound(syllables: list[str], rng: random.Random) -> str:
    changes = [
        [*syllables[:i], re.sub(*rule, syllable), *syllables[i + 1 :]]
        for i, syllable in enumerate(syllables)
        for rule in _FUZZY.items()
        if re.search(rule[0], syllable)
    ]
    return "".join(rng.choice(changes or [syllables]))


STYLES: dict[str, Style] = {
    "full pinyin": lambda syllables, _: "".join(syllables),
    "one fuzzy sound": with_fuzzy_sound,
    "one slip": with_slip,
    "a third as initials": lambda syllables, rng: "".join(
        syllable[0] if rng.random() < 1 / 3 else syllable for syllable in syllables
    ),
    "initials only": lambda syllables, _: "".join(syllable[0] for syllable in syllables),
}


def read_runs(path: Path) -> list[Run]:
    return [
        (sentence[: run.start()], run[0], pypinyin.lazy_pinyin(run[0]))
        for sentence in read_sentences(path)
        for run in re.finditer(r"[\u4e00-\u9fff]+", sentence)
    ]


def accuracy(chinese: CharPredictor, runs: list[Run], style: Style) -> list[str]:
    """Characters right in their places, runs wholly right, and runs among five candidates."""
    rng, characters, first, listed = random.Random(0), 0, 0, 0
    for before, run, syllables in runs:
        found = [value for value, _ in chinese.complete(before, pinyin=style(syllables, rng))]
        characters += sum(a == b for a, b in zip(found[0], run, strict=False))
        first, listed = first + (found[0] == run), listed + (run in found)
    shares = characters / sum(len(run) for _, run, _ in runs), first / len(runs), listed / len(runs)
    return [f"{100 * share:.1f}" for share in shares]


def keystrokes(checkouts: list[Path], runs: list[Run]) -> list[list[str]]:
    """Every prefix of some runs is converted afresh. Each keeps its least CPU time."""
    typed = [(before, "".join(syllables)) for before, _, syllables in runs]
    sample = random.Random(0).sample(typed, min(_TIMED_RUNS, len(typed)))
    asks = [(before, pinyin[: i + 1]) for before, pinyin in sample for i in range(len(pinyin))]
    rounds: dict[Path, list[list[float]]] = {checkout: [] for checkout in checkouts}
    for checkout in checkouts * _ROUNDS:
        output = subprocess.check_output(
            [sys.executable, "-Wignore", "-c", _TIMER],
            input=json.dumps(asks).encode(),
            cwd=checkout,
            env=os.environ | {"PYTHONPATH": "."},
        )
        rounds[checkout].append(json.loads(output))
    rows = []
    for checkout, timings in rounds.items():
        times = [1e3 * min(repeats) for repeats in zip(*timings, strict=True)]
        figures = statistics.median(times), statistics.mean(times), max(times)
        rows.append([checkout.name, *(f"{figure:.1f}" for figure in figures)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--baseline", type=Path)
    parser.add_argument("--every", type=int, default=1, help="score only every nth run")
    parser.add_argument("--only", choices=[*STYLES, "speed"], action="append")
    parser.add_argument("--model", default="chinese", help="the one to score")
    arguments = parser.parse_args()
    runs, wanted = read_runs(arguments.sentences), arguments.only or [*STYLES, "speed"]
    print(describe_machine("jax", "numpy"), end="\n\n")
    if "speed" in wanted:
        rows = keystrokes([ROOT, *filter(None, [arguments.baseline])], runs)
        print(markdown_table(["keystroke, CPU ms", "median", "mean", "most"], rows), end="\n\n")
    chinese = CharPredictor.load(arguments.model)
    rows = [
        [name, *accuracy(chinese, runs[:: arguments.every], style)]
        for name, style in STYLES.items()
        if name in wanted
    ]
    print(markdown_table(["right, %", "characters", "runs", "runs, in five candidates"], rows))


if __name__ == "__main__":
    main()
