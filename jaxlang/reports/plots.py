"""Charts, as SVG that can sit inside a page."""

import io
from collections.abc import Callable
from functools import wraps
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter, PercentFormatter

_COLOURS = "#2563eb #ea580c #16a34a #9333ea #dc2626 #0891b2 #ca8a04 #db2777 #475569 #65a30d".split()
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#94a3b8",
    "axes.grid": True,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "lines.markersize": 3,
}
Rows = list[dict[str, Any]]


def colour(number: int) -> str:
    """The CSS colour of the variant or line with this `number`."""
    return _COLOURS[number % len(_COLOURS)]


def _chart(draw: Callable[..., None]) -> Callable[..., str]:
    """Gives `draw` its axes, and its caller the SVG."""

    @wraps(draw)
    def chart(*arguments: Any) -> str:
        with matplotlib.rc_context(_STYLE):
            figure, svg = Figure(figsize=(4.6, 3)), io.StringIO()
            draw(figure.add_axes((0.15, 0.16, 0.81, 0.74)), *arguments)
            unsigned = dict.fromkeys(["Date", "Creator", "Format", "Type"])
            figure.savefig(svg, format="svg", metadata=unsigned)
        return svg.getvalue()[svg.getvalue().index("<svg") :]

    return chart


def _label(axes: Axes, title: str, x: str, y: str) -> None:
    axes.set(title=title, xlabel=x)
    if x == "seconds":
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
    else:
        axes.xaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10], integer=True))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    if y == "accuracy":
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(PercentFormatter(1))


@_chart
def learning_curve(axes: Axes, records: Rows, metric: str) -> None:
    """One metric against the step, with its validation value where the log has one."""
    for i, (name, field) in enumerate(
        [("training", metric), ("validation", f"validation_{metric}")]
    ):
        if points := [(record["step"], record[field]) for record in records if field in record]:
            marker = "o" if i or len(points) == 1 else ""
            axes.plot(*zip(*points, strict=True), label=name, color=colour(i), marker=marker)
    _label(axes, metric.replace("_", " ").capitalize(), "step", metric)
    if len(axes.lines) > 1:
        axes.legend()


@_chart
def variant_lines(axes: Axes, title: str, series: list[Rows], x: str, y: str) -> None:
    """A line for each variant, in the colour that it has throughout the page."""
    for i, points in enumerate(series):
        axes.plot([p[x] for p in points], [p[y] for p in points], "o-", color=colour(i), lw=1.4)
    _label(axes, title, x, y)
