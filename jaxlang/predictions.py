"""What the predictors return."""

from typing import NamedTuple


class Candidate(NamedTuple):
    """One possible answer.

    Attributes:
        value: A language code, a label, or Chinese text.
        probability: From 0 to 1.
    """

    value: str
    probability: float


class Span(NamedTuple):
    """A stretch of a text in one language.

    Attributes:
        start: The index of its first character in the text.
        end: The index after its last, so that it is `text[start:end]`.
        language: A language code, or a label of the model.
    """

    start: int
    end: int
    language: str


class Typo(NamedTuple):
    """`text[start:end]` is `found`, and should be `suggestion`.

    Attributes:
        start: The index of its first character in the text.
        end: The index after its last.
        found: Empty for a missing character, which then belongs at `start`.
        suggestion: Empty for an extra character.
        probability: From 0 to 1.
    """

    start: int
    end: int
    found: str
    suggestion: str
    probability: float
