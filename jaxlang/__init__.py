"""Fast character-level text models in pure JAX.

Names and subpackages are imported on first use, so that importing the package does not load JAX.
"""

import logging
from typing import TYPE_CHECKING

from jaxlang.errors import JaxlangError
from jaxlang.lazy import lazy_attributes

if TYPE_CHECKING:
    from jaxlang import config as config
    from jaxlang import data as data
    from jaxlang import export as export
    from jaxlang import models as models
    from jaxlang import ops as ops
    from jaxlang import progress as progress
    from jaxlang import serve as serve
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

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one that __getattr__ has.
    __getattr__, __dir__ = lazy_attributes(
        __name__,
        {
            "Candidate": "jaxlang.predictions:Candidate",
            "CharPredictor": "jaxlang.chinese.api:CharPredictor",
            "LanguageDetector": "jaxlang.detector.api:LanguageDetector",
            "Span": "jaxlang.predictions:Span",
            "Typo": "jaxlang.predictions:Typo",
            "compare": "jaxlang.comparison:compare",
            "evaluate": "jaxlang.runs:evaluate",
            "load_config": "jaxlang.config:load_config",
            "train": "jaxlang.runs:train",
            **{
                name: f"jaxlang.{name}"
                for name in ("config", "data", "export", "models", "ops", "progress", "serve")
            },
        },
    )

logging.getLogger(__name__).addHandler(logging.NullHandler())
