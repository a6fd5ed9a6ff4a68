"""A study's summary as a table of text, which the terminal and the reports all show."""

from typing import Any

from jaxlang.reports.tables import Table


def _plus_minus(spread: dict[str, Any], factor: float = 100, digits: int = 2) -> str:
    mean, deviation = spread["mean"], spread["deviation"]
    return f"{factor * mean:.{digits}f}" + (
        "" if deviation is None else f" ± {factor * deviation:.{digits}f}"
    )


def _against_baseline(variant: dict[str, Any]) -> str:
    if "difference" not in variant:
        return "baseline"
    note = " (noise)" if variant["within_noise"] else ""
    return f"{100 * variant['difference']:+.2f}" + (
        note if variant["same_test_set"] else " (other test set)"
    )


def comparison_table(summary: dict[str, Any]) -> Table:
    """A row of scores and costs for each variant in `summary`."""
    chinese = any("perplexity" in variant for variant in summary["variants"])
    scores = (
        ["top-1 %", "difference", "top-5 %", "perplexity"]
        if chinese
        else ["accuracy %", "difference"]
    )
    costs = ["training s", "characters/s" if chinese else "words/s", "parameters", "memory MB"]
    rows = []
    for variant in summary["variants"]:
        if "accuracy" not in variant:
            rows.append([variant["name"], "failed", *[""] * (len(scores + costs) - 1)])
            continue
        failed = f" ({len(variant['failed'])} failed)" if variant["failed"] else ""
        row = [
            variant["name"] + failed,
            _plus_minus(variant["accuracy"]),
            _against_baseline(variant),
        ]
        if chinese:
            row += [_plus_minus(variant["top5"]), _plus_minus(variant["perplexity"], 1, 1)]
        speed = f"{float(format(variant['predictions_per_second'], '.2g')):,.0f}"
        row += [f"{variant['training_seconds']:,.1f}", speed, f"{variant['parameters']:,}"]
        rows.append([*row, f"{variant['peak_bytes'] / 1e6:,.1f}"])
    return Table(summary["title"], ["variant", *scores, *costs], rows)
