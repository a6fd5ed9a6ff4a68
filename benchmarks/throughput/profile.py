"""What a GPU spends a step on."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

CALLS = 3
_KEPT = 40


def summarise(kernels: Iterable[tuple[str, float]], steps: int) -> dict[str, Any]:
    """From each launch's name and microseconds: the launches a step, and the dearest kernels."""
    launches, microseconds = Counter(), Counter()
    for name, duration in kernels:
        launches[name] += 1 / steps
        microseconds[name] += duration / steps
    return {
        "launches": round(launches.total(), 1),
        "profile": [
            {"kernel": name, "microseconds": round(total, 2), "launches": round(launches[name], 2)}
            for name, total in microseconds.most_common(_KEPT)
        ],
    }
