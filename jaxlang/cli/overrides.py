"""Applying `--config.train.steps=100` and its like to a config."""

import ast
import copy
import dataclasses
import difflib
from collections.abc import Iterator
from typing import Any

from absl import flags
from ml_collections import config_flags

from jaxlang.config import Config
from jaxlang.errors import JaxlangError


class _WeightsParser(flags.ArgumentParser[dict[str, float]]):
    def parse(self, argument: Any) -> dict[str, float]:
        try:
            return dict(argument if isinstance(argument, dict) else ast.literal_eval(argument))
        except (SyntaxError, ValueError) as error:
            raise ValueError("write it as {'label': 2.0}") from error


config_flags.register_flag_parser_for_type(dict[str, float], _WeightsParser())


def _fields(section: Any, path: str) -> Iterator[tuple[str, Any]]:
    for field in dataclasses.fields(section):
        value = getattr(section, field.name)
        if dataclasses.is_dataclass(value):
            yield from _fields(value, f"{path}.{field.name}")
        else:
            yield f"{path}.{field.name}", value


def with_overrides(config: Config, overrides: list[str]) -> Config:
    """A copy of `config` with the fields set that the flags in `overrides` name."""
    known = dict(_fields(config, "config"))
    for name in (flag[2:].partition("=")[0] for flag in overrides if flag.startswith("--")):
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1, cutoff=0.3)
            hint = f"; did you mean --{close[0]}?" if close else ""
            raise JaxlangError(f"--{name} is not an option or a field of this config{hint}")
    values, argv = flags.FlagValues(), ["jaxlang", *overrides]
    holder = config_flags.DEFINE_config_dataclass(
        "config", copy.deepcopy(config), flag_values=values, sys_argv=argv
    )
    try:
        _, *stray = values(argv)
    except flags.Error as error:
        raise JaxlangError(str(error)) from error
    if stray:
        raise JaxlangError(f"unknown argument {stray[0]}")
    return holder.value
