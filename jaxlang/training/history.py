"""What the loop remembers on the host, saved with each checkpoint."""

from dataclasses import dataclass, field


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    best_step: int = 0
    best_score: float | None = None
    stale: int = 0  # Evaluations since the best one.
    finished_for: int | None = None  # The value of train.steps at which the run ended.
    # Sums over the steps that metrics.jsonl does not cover yet.
    unlogged: dict[str, float] = field(default_factory=dict)

    def add(self, **amounts: float) -> None:
        for name, amount in amounts.items():
            self.unlogged[name] = self.unlogged.get(name, 0) + amount

    def mean(self, name: str) -> float:
        return self.unlogged[name] / self.unlogged["steps"]

    def record_score(self, score: float) -> bool:
        """Whether this is the best score yet."""
        gained = self.best_score is None or score > self.best_score
        if gained:
            self.best_score, self.best_step = score, self.step
        self.stale = 0 if gained else self.stale + 1
        return gained
