"""A set of experiments to compare."""

import copy
import os
from dataclasses import dataclass
from typing import Any

from jaxlang.config.experiment import Config, from_python_file, shipped_configs


@dataclass
class Study:
    """The configs of a comparison.

    Attributes:
        title: The report's heading.
        variants: The configs by name. The first is the baseline.
    """

    title: str
    variants: dict[str, Config]


def varied(config: Config, **sections: dict[str, Any]) -> Config:
    """Vary a config.

    Args:
        config: It is left as it is.
        **sections: For `data`, `model` or `train`, the new values by field name.

    Returns:
        A copy with those values.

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
    """Load a study.

    Args:
        source: A shipped study's name, or the path of a Python file that defines `get_study()`.

    Returns:
        Its title and variants.
    """
    return from_python_file(source, shipped_configs("studies"), Study)
