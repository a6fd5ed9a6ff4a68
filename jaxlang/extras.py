"""Optional dependencies."""

import sys
from importlib.util import find_spec

from jaxlang.errors import JaxlangError


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error that says to install `extra`, unless all of `modules` can be imported."""
    missing = [module for module in modules if find_spec(module) is None]
    if "onnxruntime" in missing and sys.version_info >= (3, 15):
        raise JaxlangError(
            "ONNX export needs onnxruntime, which has no build for Python 3.15; "
            "use Python 3.14, or --format=stablehlo"
        )
    if missing:
        raise JaxlangError(f'this needs {missing[0]}; run pip install "jaxlang[{extra}]"')
