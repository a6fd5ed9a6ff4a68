"""The runs of a study, summed up over their seeds."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np
import scipy.stats

from jaxlang.config import Config, to_dict
from jaxlang.reports.metrics import error_counts, worst_pairs

Runs = list[dict[str, Any]]
_SIGNIFICANT = 0.05


def _spread(values: list[float]) -> dict[str, Any]:
    deviation = float(np.std(values, ddof=1)) if len(values) > 1 else None
    return {"mean": float(np.mean(values)), "deviation": deviation, "values": values}


def within_noise(a: dict[str, Any], b: dict[str, Any]) -> bool | None:
    """Whether Welch's t-test finds no difference between `a` and `b`; None with a single seed."""
    if a["deviation"] is None or b["deviation"] is None:
        return None
    if a["deviation"] == b["deviation"] == 0:
        return a["mean"] == b["mean"]
    moments = [x for side in (a, b) for x in (side["mean"], side["deviation"], len(side["values"]))]
    return bool(scipy.stats.ttest_ind_from_stats(*moments, equal_var=False).pvalue > _SIGNIFICANT)


def _step_seconds(records: Runs, config: Config) -> np.ndarray:
    """The time spent in training steps up to each record, without evaluations."""
    steps = np.diff([0, *(record["step"] for record in records)])
    rates = [record["examples_per_second"] for record in records]
    return np.cumsum(steps * config.train.batch_size * config.train.accumulation / rates)


def _curve(runs: Runs, config: Config) -> Runs:
    points = defaultdict(list)
    for run in runs:
        for record, seconds in zip(
            run["records"], _step_seconds(run["records"], config), strict=True
        ):
            if "validation_accuracy" in record:
                values = seconds, record["validation_accuracy"], record["validation_loss"]
                points[record["step"]].append(values)
    names = "seconds", "accuracy", "loss"
    return [
        {"step": step} | dict(zip(names, np.mean(values, 0).tolist(), strict=True))
        for step, values in sorted(points.items())
        if len(values) == len(runs)  # A mean over the seeds that went on would be biased.
    ]


def _word_details(results: Runs) -> dict[str, Any]:
    first = results[0]
    labels, confusion = list(first["labels"]), np.sum([r["confusion"] for r in results], 0)
    errors: Counter[tuple[int, int]] = sum(map(error_counts, results), Counter())
    examples: dict[tuple[str, str], list[str]] = {}
    for pair in (pair for result in results for pair in result["confused"]):
        examples.setdefault((pair["label"], pair["predicted"]), pair["examples"])
    return {
        "by_label": {
            label: float(np.mean([r["labels"][label]["recall"] for r in results]))
            for label in labels
            if first["labels"][label]["support"]
        },
        "by_length": [
            rows[0] | {"accuracy": float(np.mean([row["accuracy"] for row in rows]))}
            for rows in zip(*(result["by_length"] for result in results), strict=True)
        ],
        "labels": labels,
        "confusion": confusion.tolist(),
        "confused": [
            {"label": labels[i], "predicted": labels[j], "count": errors[i, j]}
            | {"examples": examples.get((labels[i], labels[j]), [])}
            for i, j in worst_pairs(errors)
        ],
    }


def _variant(name: str, config: Config, outcomes: Runs) -> dict[str, Any]:
    runs = [run for run in outcomes if "error" not in run]
    failed = [run for run in outcomes if "error" in run]
    variant: dict[str, Any] = {"name": name, "failed": failed, "config": to_dict(config)}
    if not runs:
        return variant
    results = [run["evaluation"] for run in runs]
    if "perplexity" in results[0]:
        names = {"accuracy": "top1", "top5": "top5", "perplexity": "perplexity"}
        variant |= {name: _spread([r[key] for r in results]) for name, key in names.items()}
    else:
        variant |= {"accuracy": _spread([r["accuracy"] for r in results])} | _word_details(results)
    return variant | {
        "runs": [run["folder"] for run in runs],
        "training_seconds": float(
            np.median([_step_seconds(r["records"], config).max(initial=0) for r in runs])
        ),
        "predictions_per_second": float(np.median([r["predictions_per_second"] for r in runs])),
        **{key: runs[0][key] for key in ("parameters", "peak_bytes", "test_set")},
        "curve": _curve(runs, config),
    }


def finished(summary: dict[str, Any]) -> Runs:
    """The variants in `summary` that have at least one finished run."""
    return [variant for variant in summary["variants"] if "accuracy" in variant]


def summarise(
    title: str, hardware: str, configs: dict[str, Config], outcomes: dict[str, Runs]
) -> dict[str, Any]:
    """Sum up a comparison.

    Args:
        title: The study's.
        hardware: What it ran on, in words.
        configs: Each variant's settings by name, the baseline first.
        outcomes: For each variant, each seed's result or its `error`.

    Returns:
        What report.json holds.
    """
    variants = [_variant(name, config, outcomes[name]) for name, config in configs.items()]
    summary: dict[str, Any] = {"title": title, "hardware": hardware, "variants": variants}
    summary["seeds"] = max(map(len, outcomes.values()))
    done = finished(summary)
    for variant in done[1:]:
        own, baseline = variant["accuracy"], done[0]["accuracy"]
        variant["difference"] = own["mean"] - baseline["mean"]
        variant["within_noise"] = within_noise(own, baseline)
        variant["same_test_set"] = variant["test_set"] == done[0]["test_set"]
    return summary | {"verdict": _verdict(done)}


def _verdict(done: Runs) -> str:
    if not done:
        return "Every run failed."
    comparable = [variant for variant in done if variant.get("same_test_set", True)]
    best, *others = sorted(comparable, key=lambda variant: -variant["accuracy"]["mean"])
    verdict = f"Most accurate: {best['name']}, at {best['accuracy']['mean']:.1%}."
    noise = {other["name"]: within_noise(best["accuracy"], other["accuracy"]) for other in others}
    if None in noise.values():
        verdict += " With one seed, the noise is unknown."
    elif close := [name for name, within in noise.items() if within]:
        verdict += f" Within seed noise of it: {'; '.join(close)}."
    elif others:
        verdict += " Its lead is beyond seed noise."
    fastest = min(done, key=lambda variant: variant["training_seconds"])
    return f"{verdict} Fastest to train: {fastest['name']}."


def failures(summary: dict[str, Any]) -> list[str]:
    """A line for each run in `summary` that failed."""
    return [
        f"{variant['name']}, seed {run['seed']}: {run['error']}"
        for variant in summary["variants"]
        for run in variant["failed"]
    ]
