"""Measure the shipped detector beside lingua, eldc and langidentify (the `peers` extra)."""

import argparse
import json
from pathlib import Path
from typing import Any

from benchmarks.detector import shipped
from benchmarks.detector.sets import NAMES, find
from benchmarks.detector.systems import SYSTEMS
from benchmarks.timing import describe_machine, in_own_process, markdown_table
from jaxlang.detector.languages import LANGUAGES

PARTS = ("accuracy", "speed", "quality", "start-up", "languages")


def measure(part: str, folder: Path, peers: list[str]) -> dict[str, Any]:
    alone = {
        "quality": shipped.quality,
        "start-up": shipped.start_up,
        "languages": shipped.by_language,
    }
    if part in alone:
        return alone[part](folder)
    results = {}
    for name in ["jaxlang", *peers]:
        job = {"task": part, "name": name, "folder": str(folder.absolute())}
        # Idle BLAS threads spin, which would count as CPU time.
        results[name] = in_own_process(f"{__package__}.worker", job, OPENBLAS_NUM_THREADS="1")
        if "error" in results[name]:
            raise SystemExit(f"{name} failed: {results[name]['error']}")
    return results


def table(part: str, results: dict[str, Any]) -> str:
    def percent(share: float | None) -> str:
        return "" if share is None else f"{100 * share:.1f}"

    ours, columns = results.get("jaxlang", {}), list(results.values())
    match part:
        case "accuracy":
            rows = [[title, *(percent(c[title]) for c in columns)] for title in ours]
            return markdown_table(["accuracy, %", *results], rows)
        case "speed":
            rows = [
                [
                    title,
                    f"{rate:,.0f}",
                    *(f"{c[title]:,.0f} ({rate / c[title]:.3g}×)" for c in columns[1:]),
                ]
                for title, rate in ours.items()
            ]
            return markdown_table(["speed (ours ÷ theirs)", *results], rows)
        case "quality":
            return markdown_table(["jaxlang", "%"], [[t, percent(s)] for t, s in results.items()])
        case "start-up":
            return markdown_table(["jaxlang", "cost"], list(map(list, results.items())))
    rows = [[code, *(percent(column.get(code)) for column in columns)] for code in LANGUAGES]
    return markdown_table(["code", *results], rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.detector", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the files that docs/detector.md names")
    parser.add_argument("--peers", nargs="*", choices=list(SYSTEMS)[1:], default=list(SYSTEMS)[1:])
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    for name in NAMES:
        find(arguments.folder, name)
    packages = [{"lingua": "lingua-language-detector"}.get(name, name) for name in arguments.peers]
    machine = describe_machine("numpy", *packages)
    results = {part: measure(part, arguments.folder, arguments.peers) for part in arguments.parts}
    if arguments.json:
        print(json.dumps({"machine": machine, **results}))
        return
    tables = (table(part, found) for part, found in results.items())
    print(", ".join(f"{name} {value}" for name, value in machine.items()), *tables, sep="\n\n")


if __name__ == "__main__":
    main()
