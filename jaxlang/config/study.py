"""A set of experiments to compare."""

import copy
import os
from dataclasses import dataclass
from typing import Any

from jaxlang.config.experiment import Config, from_python_file, shipped_configs


@dataclass
class Study:
    """The first of `variants` is the baseline."""

    title: str
    variants: dict[str, Config]


def varied(config: Config, **sections: dict[str, Any]) -> Config:
    """A copy with some fields changed.

    >>> from jaxlang.config import load_config
    >>> varied(load_config("cnn"), model={"filters": 64}).model.filters
    64
    """
    config = copy.deepcopy(config)
    for section, fields in sections.items():
        for name, value in fields.items():
            setattr(getattr(config, section), name, value)
    return config


def load_study(source: str | os.PathLike[str]) -> Study:
    """A shipped study by name, or what `get_study()` returns in the Python file at a path."""
    return from_python_file(source, shipped_configs("studies"), Study)
