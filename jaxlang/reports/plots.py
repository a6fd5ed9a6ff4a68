"""Learning curves, as SVG that can sit inside a page."""

import io
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


def learning_curve(records: list[dict[str, Any]], metric: str) -> str:
    """One metric against the step, with its validation value where the log has one."""
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(4.2, 2.7))
        axes = figure.add_axes((0.16, 0.16, 0.8, 0.73))
        series = (
            ("training", metric, "#2563eb", ""),
            ("validation", f"validation_{metric}", "#ea580c", "o"),
        )
        for name, field, colour, marker in series:
            if points := [(record["step"], record[field]) for record in records if field in record]:
                dot = "o" if len(points) == 1 else marker
                axes.plot(*zip(*points, strict=True), label=name, color=colour, marker=dot, ms=3)
        axes.set_title(metric.replace("_", " ").capitalize(), loc="left", fontweight="bold")
        axes.set_xlabel("step")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        if metric == "accuracy":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        if len(axes.lines) > 1:
            axes.legend()
        svg = io.StringIO()
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )
    return svg.getvalue()[svg.getvalue().index("<svg") :]
