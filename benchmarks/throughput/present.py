"""The results as a table, JSON and a plot."""

import json
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from benchmarks.throughput.commands import commands_table
from benchmarks.timing import markdown_table
from benchmarks.waves import Result

_PROFILED = 4


class Comparison(NamedTuple):
    """A row that both sides have a timing for."""

    name: str
    jaxlang: dict[str, Result]
    torch: dict[str, Result]

    @property
    def best_mix(self) -> str:
        return min(self.torch, key=lambda mix: self.torch[mix]["seconds"])

    @property
    def sides(self) -> tuple[Result, Result]:
        return self.jaxlang["default"], self.torch[self.best_mix]

    @property
    def speedup(self) -> float:
        ours, theirs = self.sides
        return theirs["seconds"] / ours["seconds"]


def _time(timing: Result | None) -> str:
    return f"{timing['seconds'] * 1e6:,.0f} ±{timing['spread'] / 2:.0%}" if timing else ""


class Results:
    """Each job's result, by the parts of its name. Every change is written to `folder`."""

    def __init__(self, machine: dict[str, Any], rows: list[str], folder: Path) -> None:
        self.folder = folder
        self.data: dict[str, Any] = {"machine": machine, "rows": {name: {} for name in rows}}

    def add(self, section: str, path: str, result: Result) -> None:
        *parents, leaf = path.split("/")
        node = self.data.setdefault(section, {})
        for name in parents:
            node = node.setdefault(name, {})
        node[leaf] = result
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "results.json").write_text(json.dumps(self.data, indent=1))
        (self.folder / "results.md").write_text(self.summary() + "\n", encoding="utf-8")

    def failures(self, node: Any = None, path: str = "") -> Iterator[str]:
        for name, child in (self.data if node is None else node).items():
            if isinstance(child, dict) and "error" in child:
                yield f"{path}{name}: {child['error']}"
            elif isinstance(child, dict):
                yield from self.failures(child, f"{path}{name} / ")

    def comparisons(self) -> list[Comparison]:
        found = []
        for name, row in self.data["rows"].items():
            ours, theirs = (
                {key: timing for key, timing in row.get(side, {}).items() if "error" not in timing}
                for side in ("jaxlang", "torch")
            )
            if "default" in ours and theirs:
                found.append(Comparison(name, ours, theirs))
        return found

    def summary(self) -> str:
        machine, rows = self.data["machine"], self.comparisons()
        parts = [", ".join(f"{name} {value}" for name, value in machine.items() if value)]
        parts += [_speed_table(rows)] if rows else []
        if training := [row.speedup for row in rows if " train " in row.name]:
            parts.append(f"Training, geometric mean: {geometric_mean(training):.1f}×.")
        if commands := self.data.get("commands"):
            parts.append(commands_table(commands))
        for section in ("kernels", "runs"):
            if passed := {n: r for n, r in self.data.get(section, {}).items() if "error" not in r}:
                columns = list(dict.fromkeys(key for result in passed.values() for key in result))
                cells = [[n, *(str(r.get(c, "")) for c in columns)] for n, r in passed.items()]
                parts.append(markdown_table([section, *columns], cells))
        if profiled := [row for row in rows if "profile" in row.sides[0]]:
            parts.append(_profile_table(profiled))
        if failures := list(self.failures()):
            parts.append("\n".join(f"- FAILED {failure}" for failure in failures))
        return "\n\n".join(parts)

    def plot(self) -> None:
        machine, rows = self.data["machine"], self.comparisons()
        if rows:
            hardware = machine["gpu"] or f"{machine['cores']} CPU cores"
            _plot(
                rows, f"jaxlang against the best PyTorch, {hardware}", self.folder / "speedup.png"
            )


def _speed_table(rows: list[Comparison]) -> str:
    def both(row: Comparison, key: str, unit: float = 1) -> str:
        return " / ".join(f"{side[key] / unit:,.0f}" for side in row.sides if key in side)

    columns = {
        "row": lambda row: row.name,
        "speedup": lambda row: f"{row.speedup:.1f}×",
        "jaxlang µs": lambda row: _time(row.sides[0]),
        "with kernels": lambda row: _time(row.jaxlang.get("kernels")),
        "best PyTorch µs": lambda row: _time(row.sides[1]),
        "its mix": lambda row: row.best_mix,
        "eager µs": lambda row: _time(row.torch.get("eager")),
        "compile s": lambda row: both(row, "compile_seconds"),
        "peak MB": lambda row: both(row, "peak_bytes", 1e6),
        "launches": lambda row: both(row, "launches"),
    }
    shown = {title: cell for title, cell in columns.items() if any(map(cell, rows))}
    return markdown_table(list(shown), [[cell(row) for cell in shown.values()] for row in rows])


def _profile_table(rows: list[Comparison]) -> str:
    cells = [
        [row.name, side, entry["kernel"], str(entry["microseconds"]), str(entry["launches"])]
        for row in rows
        for side, timing in zip(("jaxlang", "PyTorch"), row.sides, strict=True)
        for entry in timing["profile"][:_PROFILED]
    ]
    return markdown_table(["row", "side", "dearest kernels", "µs a step", "launches"], cells)


def _plot(rows: list[Comparison], title: str, path: Path) -> None:
    titles = {"train": "Training step", "predict": "Prediction"}
    phases = {phase: [row for row in rows if f" {phase} " in row.name] for phase in titles}
    phases = {phase: own for phase, own in phases.items() if own}
    size = 4.6 * len(phases), 1.3 + 0.3 * len(rows) / len(phases)
    figure = Figure(figsize=size, layout="constrained")
    panels = figure.subplots(1, len(phases), squeeze=False)[0]
    for axes, (phase, own) in zip(panels, phases.items(), strict=True):
        names = [row.name.replace(f" {phase} ", ", batch ") for row in own]
        speedups = [row.speedup for row in own]
        bars = axes.barh(
            names, speedups, color=["#2563eb" if s >= 1 else "#ea580c" for s in speedups]
        )
        axes.bar_label(bars, fmt="%.1f×", padding=3)
        axes.axvline(1, color="#0f172a", linewidth=1, linestyle=":")
        axes.set(title=titles[phase], xticks=[1], xticklabels=["best PyTorch"], xmargin=0.15)
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(title, fontweight="bold")
    figure.savefig(path, dpi=110)
