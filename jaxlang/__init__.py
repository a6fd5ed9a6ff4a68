"""Fast character-level text models in pure JAX.

Names are imported on first use, so that importing the package does not load JAX.
"""

import logging
from importlib import import_module
from typing import TYPE_CHECKING, Any

from jaxlang.errors import JaxlangError

if TYPE_CHECKING:
    from jaxlang.comparison import compare
    from jaxlang.config import load_config
    from jaxlang.predict.characters import CharPredictor
    from jaxlang.predict.detector import LanguageDetector
    from jaxlang.predict.results import Candidate, Span, Typo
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
    "Candidate": "jaxlang.predict.results",
    "CharPredictor": "jaxlang.predict.characters",
    "LanguageDetector": "jaxlang.predict.detector",
    "Span": "jaxlang.predict.results",
    "Typo": "jaxlang.predict.results",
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
