"""What the predictors return."""

from typing import NamedTuple


class Candidate(NamedTuple):
    value: str
    probability: float


class Span(NamedTuple):
    """`text[start:end]` is in `language`."""

    start: int
    end: int
    language: str
