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


class Typo(NamedTuple):
    """`text[start:end]` is `found`, and should be `suggestion`."""

    start: int
    end: int
    found: str
    suggestion: str
    probability: float
