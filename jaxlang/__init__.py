"""Fast character-level text models in pure JAX.

Names are imported on first use, so that importing the package does not load JAX.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from jaxlang.errors import JaxlangError

if TYPE_CHECKING:
    from jaxlang.chinese.api import CharPredictor
    from jaxlang.comparison import compare
    from jaxlang.config import load_config
    from jaxlang.detector.api import LanguageDetector
    from jaxlang.predictions import Candidate, Span, Typo
    from jaxlang.runs import evaluate, train

__all__ = [
    "Candidate",
    "CharPredictor",
    "JaxlangError",
    "LanguageDetector",
    "Span",
    "Typo",
    "compare",
    "evaluate",
    "load_config",
    "train",
]

_HOMES = {
    "Candidate": "jaxlang.predictions",
    "CharPredictor": "jaxlang.chinese.api",
    "LanguageDetector": "jaxlang.detector.api",
    "Span": "jaxlang.predictions",
    "Typo": "jaxlang.predictions",
    "compare": "jaxlang.comparison",
    "evaluate": "jaxlang.runs",
    "load_config": "jaxlang.config",
    "train": "jaxlang.runs",
}

logging.getLogger(__name__).addHandler(logging.NullHandler())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'jaxlang' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]
