"""Measure the shipped detector beside lingua, eldc and langidentify (the `peers` extra)."""

import argparse
import json
import statistics
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.detector.systems import SYSTEMS
from benchmarks.timing import (
    REPEATS,
    describe_machine,
    in_own_process,
    markdown_table,
    time_command,
)


def whole_process(word: str) -> dict[str, float]:
    """The first run's time, with an empty compilation cache; then the median and the peak."""
    with tempfile.TemporaryDirectory() as cache:
        runs = [time_command("detect", word, JAXLANG_CACHE=cache) for _ in range(REPEATS + 1)]
    times, peaks = zip(*runs, strict=True)
    return {
        "first_seconds": times[0],
        "seconds": statistics.median(times[1:]),
        "megabytes": max(peaks) / 1e6,
    }


def tables(results: dict[str, Any]) -> list[str]:
    ours = results["jaxlang"]
    accuracy = [
        [
            title,
            *(f"{100 * r['sets'][title]['accuracy']:.2f}" for r in results.values()),
            f"{100 * scores['calibration_error']:.1f}",
        ]
        for title, scores in sorted(ours["sets"].items())
    ]
    parts = [
        [title, *(f"{100 * scores[name]:.1f}" for name in ("known_share", "known", "unknown"))]
        for title, scores in ours["sets"].items()
        if "known" in scores
    ]
    speed = [
        [
            title,
            *(
                f"{r[key]:,.0f}" + ("" if r is ours else f" ({ours[key] / r[key]:.2f}×)")
                for r in results.values()
            ),
        ]
        for title, key in (
            (f"words/s, lists from {ours['distinct_words']:,} distinct words", "words_per_second"),
            ("calls/s, one known word each", "single_calls_per_second"),
        )
    ]
    return [
        markdown_table(["accuracy, %", *results, "our calibration error, %"], accuracy),
        markdown_table(
            ["jaxlang", "known words, % of set", "accuracy on known", "on unknown"], parts
        ),
        markdown_table(["speed (ours ÷ theirs)", *results], speed),
    ]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.detector", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds text<TAB>language files named *.tsv")
    parser.add_argument("--peers", nargs="*", choices=list(SYSTEMS)[1:], default=list(SYSTEMS)[1:])
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    if not any(arguments.folder.glob("*.tsv")):
        parser.error(f"{arguments.folder} holds no .tsv file")
    results = {}
    for name in ["jaxlang", *arguments.peers]:
        results[name] = in_own_process(
            f"{__package__}.worker", {"name": name, "folder": str(arguments.folder.absolute())}
        )
        if "error" in results[name]:
            raise SystemExit(f"{name} failed: {results[name]['error']}")
    commands = {word: whole_process(word) for word in ("schön", "quatschlautigkeiten")}
    packages = [{"lingua": "lingua-language-detector"}.get(name, name) for name in arguments.peers]
    machine = describe_machine("jax", *packages)
    if arguments.json:
        print(json.dumps({"machine": machine, "systems": results, "commands": commands}))
        return
    rows = [
        [
            f"jaxlang detect {word}",
            f"{c['first_seconds']:.2f}",
            f"{c['seconds']:.2f}",
            f"{c['megabytes']:.0f}",
        ]
        for word, c in commands.items()
    ]
    print(
        ", ".join(f"{name} {value}" for name, value in machine.items()),
        *tables(results),
        sep="\n\n",
        end="\n\n",
    )
    print(markdown_table(["whole process", "first run, s", "later runs, s", "peak MB"], rows))


if __name__ == "__main__":
    main()
