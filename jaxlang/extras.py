"""Optional dependencies."""

from importlib.util import find_spec

from jaxlang.errors import JaxlangError


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise JaxlangError(f'this needs {missing[0]}; run pip install "jaxlang[{extra}]"')
