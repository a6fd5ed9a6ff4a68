"""The reports of a run and of a comparison, each as one self-contained HTML file."""

import json
from pathlib import Path
from typing import Any

import jinja2

from jaxlang.config import Config, to_dict
from jaxlang.files import write_atomically
from jaxlang.reports.comparison_table import comparison_table
from jaxlang.reports.tables import confused_table, evaluation_tables, markdown_text

_CURVES = ("loss", "accuracy", "gradient_norm", "learning_rate")


def _render(path: Path, template: str, **values: Any) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)
    templates.filters["settings"] = lambda plain: json.dumps(plain, indent=2, ensure_ascii=False)
    write_atomically(path, templates.get_template(template).render(values).encode(errors="replace"))


def write_report(
    path: Path, config: Config, records: list[dict[str, Any]], evaluation: dict[str, Any]
) -> None:
    """Write a run's page.

    Args:
        path: The file to write. Its folder's name is the page's title.
        config: The run's settings.
        records: The lines of its metrics.jsonl.
        evaluation: Its best model's held-out evaluation.
    """
    from jaxlang.reports.plots import learning_curve  # Matplotlib is slow to import.

    _render(
        path,
        "run.html",
        title=path.resolve().parent.name,
        config=to_dict(config),
        last=records[-1] if records else None,
        curves=[learning_curve(records, metric) for metric in _CURVES],
        tables=evaluation_tables(evaluation),
        evaluation=evaluation,
    )


def write_comparison(folder: Path, summary: dict[str, Any]) -> None:
    """Write `summary`, from `summarise`, as report.html, report.md and report.json in `folder`."""
    from jaxlang.reports.comparison import failures, finished
    from jaxlang.reports.plots import colour, variant_lines

    table, done = comparison_table(summary), finished(summary)
    curves, lengths = (
        [v.get(key, []) for v in summary["variants"]] for key in ("curve", "by_length")
    )
    charts = [
        ("Validation accuracy", curves, "step", "accuracy"),
        ("Validation accuracy against training time", curves, "seconds", "accuracy"),
        ("Validation loss", curves, "step", "loss"),
        ("Test accuracy by word length", lengths, "length", "accuracy"),
    ]
    _render(
        folder / "report.html",
        "comparison.html",
        **summary,
        table=table,
        done=done,
        failures=failures(summary),
        scores=[value for variant in done for value in variant["accuracy"]["values"]],
        charts=[variant_lines(*chart) for chart in charts if any(chart[1])],
        colour=colour,
        confused_table=confused_table,
    )
    notes = map(markdown_text, [summary["verdict"], *failures(summary)])
    markdown = "\n\n".join([f"## {markdown_text(table.title)}", table.markdown(), *notes])
    write_atomically(folder / "report.md", f"{markdown}\n".encode(errors="replace"))
    write_atomically(folder / "report.json", json.dumps(summary, indent=1).encode())
