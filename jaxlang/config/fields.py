"""Dataclass fields that state which values they take, and the check that enforces it."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, ClassVar

from jaxlang.errors import JaxlangError


def _ruled[T](default: T, allows: Callable[[Any], bool], wanted: str) -> T:
    return dataclasses.field(default=default, metadata={"allows": allows, "wanted": wanted})


def one_of(default: str, *others: str) -> str:
    choices = (default, *others)
    return _ruled(default, choices.__contains__, f"one of {', '.join(choices)}")


def count(default: int, least: int = 1) -> int:
    wanted = f"a whole number, {least} or more"
    return _ruled(default, lambda n: isinstance(n, int) and n >= least, wanted)


def counts(*default: int) -> tuple[int, ...]:
    def allows(numbers: Any) -> bool:
        return (
            isinstance(numbers, tuple | list)
            and all(isinstance(n, int) and n >= 1 for n in numbers)
            and (bool(numbers) or not default)
        )

    return _ruled(default, allows, "a tuple of whole numbers, each 1 or more")


def amount(default: float) -> float:
    return _ruled(default, lambda x: isinstance(x, int | float) and 0 <= x < math.inf, "0 or more")


def share(default: float) -> float:
    wanted = "at least 0 and below 1"
    return _ruled(default, lambda x: isinstance(x, int | float) and 0 <= x < 1, wanted)


def fixed_by_run[T](field: T, if_absent: T) -> T:
    """Marks a field whose default means "automatic". A run chooses its value once, and keeps it.

    `if_absent` is the value for a saved config that was written before the field existed.
    """
    declared: Any = field
    metadata = {**declared.metadata, "if_absent": if_absent}
    return dataclasses.field(default=declared.default, metadata=metadata)


@dataclasses.dataclass(slots=True)
class Section:
    """A group of settings. `kind` names its class in saved files."""

    kind: ClassVar[str]

    def conflict(self) -> str | None:
        """What is wrong with the fields taken together, if anything."""
        return None

    def check(self, path: str = "config") -> None:
        for field in dataclasses.fields(self):
            value, rule = getattr(self, field.name), field.metadata
            if isinstance(value, Section):
                value.check(f"{path}.{field.name}")
            elif rule and not rule["allows"](value):
                raise JaxlangError(f"{path}.{field.name} is {value!r}; it must be {rule['wanted']}")
        if conflict := self.conflict():
            raise JaxlangError(f"{path}: {conflict}")
