"""Package attributes that are imported on first use (PEP 562)."""

import pkgutil
import sys
from collections.abc import Callable
from typing import Any

from jaxlang.errors import JaxlangError


def lazy_attributes(
    package: str, homes: dict[str, str]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`.

    Args:
        package: The package's name.
        homes: Where each attribute is, as "module" or "module:name".
    """

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        try:
            value = pkgutil.resolve_name(homes[name] if ":" in homes[name] else f"{homes[name]}:")
        except JaxlangError as error:  # A missing extra, which must not break help() or hasattr().
            raise AttributeError(str(error)) from error
        setattr(sys.modules[package], name, value)
        return value

    return get, lambda: sorted({*vars(sys.modules[package]), *homes})
