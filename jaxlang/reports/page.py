"""A run's report, as one self-contained HTML file."""

import json
from pathlib import Path
from typing import Any

import jinja2

from jaxlang.config import Config, to_dict
from jaxlang.files import write_atomically
from jaxlang.reports.tables import evaluation_tables

_CURVES = ("loss", "accuracy", "gradient_norm", "learning_rate")
_LARGEST_MATRIX = 64


def write_report(
    path: Path, config: Config, records: list[dict[str, Any]], evaluation: dict[str, Any]
) -> None:
    from jaxlang.reports.plots import learning_curve  # Matplotlib is slow to import.

    templates = jinja2.Environment(loader=jinja2.PackageLoader(__name__, "."), autoescape=True)
    confusion = evaluation.get("confusion", [])
    page = templates.get_template("run.html").render(
        name=path.resolve().parent.name,
        config=config,
        settings=json.dumps(to_dict(config), indent=2, ensure_ascii=False),
        last=records[-1] if records else None,
        curves=[learning_curve(records, metric) for metric in _CURVES],
        tables=evaluation_tables(evaluation),
        labels=list(evaluation.get("labels", [])),
        confusion=confusion if len(confusion) <= _LARGEST_MATRIX else [],
    )
    write_atomically(path, page.encode())
