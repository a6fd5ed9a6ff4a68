"""The results as a table and a plot."""

import json
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from matplotlib.figure import Figure

from benchmarks.throughput.commands import commands_table
from benchmarks.timing import markdown_table

Row = dict[str, Any]


def _time(timing: Row) -> str:
    return f"{timing['seconds'] * 1e6:,.0f} ±{timing['spread'] / 2:.0%}"


def table(rows: list[Row]) -> str:
    def cells(row: Row) -> list[str]:
        ours, best = row["jaxlang"], row["torch"][row["best_mix"]]
        failed = [mix for mix, timing in row["torch"].items() if "error" in timing]
        return [
            f"{row['model']} {row['phase']} {row['batch']:,}",
            f"{row['speedup']:.1f}×",
            _time(ours),
            _time(best),
            row["best_mix"] + (f" ({', '.join(failed)} failed)" if failed else ""),
            _time(row["torch"]["eager"]),
            f"{ours['compile_seconds']:.1f} / {ours['cached_compile_seconds']:.1f}",
            f"{ours['peak_bytes'] / 1e6:,.0f} / {best['peak_bytes'] / 1e6:,.0f}",
            f"{row['share_of_matrix_rate']:.0%}",
        ]

    columns = ["row", "speedup", "jaxlang µs", "best PyTorch µs", "its mix", "eager µs"]
    columns += ["compile s, cold / cached", "peak MB, ours / theirs", "of matrix rate"]
    return markdown_table(columns, list(map(cells, rows)))


def plot(rows: list[Row], title: str, path: Path) -> None:
    phases = list(dict.fromkeys(row["phase"] for row in rows))
    figure = Figure(
        figsize=(4.6 * len(phases), 1.3 + 0.3 * len(rows) / len(phases)), layout="constrained"
    )
    for axes, phase in zip(figure.subplots(1, len(phases), squeeze=False)[0], phases, strict=True):
        own = [row for row in rows if row["phase"] == phase]
        names, speedups = (
            [f"{r['model']}, batch {r['batch']:,}" for r in own],
            [r["speedup"] for r in own],
        )
        bars = axes.barh(
            names, speedups, color=["#2563eb" if s >= 1 else "#ea580c" for s in speedups]
        )
        axes.bar_label(bars, fmt="%.1f×", padding=3)
        axes.axvline(1, color="#0f172a", linewidth=1, linestyle=":")
        axes.set(
            title={"train": "Training step", "predict": "Prediction"}[phase],
            xticks=[1],
            xticklabels=["best PyTorch"],
            xmargin=0.15,
        )
        axes.invert_yaxis()
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.suptitle(title, fontweight="bold")
    figure.savefig(path, dpi=110)


def summary(results: dict[str, Any]) -> str:
    parts = [", ".join(f"{name} {value}" for name, value in results["machine"].items())]
    parts.append(table(results["rows"]))
    if training := [row for row in results["rows"] if row["phase"] == "train"]:
        best = geometric_mean(row["speedup"] for row in training)
        eager = geometric_mean(row["speedup_over_eager"] for row in training)
        parts.append(f"Training, geometric mean: {best:.1f}× the best PyTorch, {eager:.1f}× eager.")
    if results["commands"]:
        parts.append(commands_table(results["commands"]))
    return "\n\n".join(parts)


def save(results: dict[str, Any], folder: Path) -> None:
    machine = results["machine"]
    hardware = (
        machine["device"] if machine["platform"] == "gpu" else f"{machine['cores']} CPU cores"
    )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(summary(results) + "\n", encoding="utf-8")
    (folder / "results.json").write_text(json.dumps(results, indent=1))
    plot(results["rows"], f"jaxlang against the best PyTorch, {hardware}", folder / "speedup.png")
