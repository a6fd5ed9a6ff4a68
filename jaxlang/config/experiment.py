"""A whole experiment, and how it is read from a config file or from saved JSON."""

import dataclasses
import os
import runpy
import traceback
from pathlib import Path
from typing import Any

from jaxlang.config import models
from jaxlang.config.data import CharacterData, CorpusData, DetectorData, WordData
from jaxlang.config.fields import Section, count
from jaxlang.config.training import TrainConfig
from jaxlang.errors import JaxlangError


@dataclasses.dataclass(slots=True)
class Config[Data: Section, Model: Section](Section):
    """The class of `data` chooses the task, and the class of `model` the architecture.

    Attributes:
        data: Where the examples come from, and how text becomes tokens.
        model: The architecture and its sizes.
        train: The optimiser, the schedule and the loop.
        seed: Decides the initial weights, the order of the examples and dropout.
    """

    kind = "experiment"

    data: Data
    model: Model
    train: TrainConfig = dataclasses.field(default_factory=TrainConfig)
    seed: int = count(0, least=0)

    @property
    def is_chinese(self) -> bool:
        """Whether the model predicts Chinese characters. Otherwise it labels words."""
        return isinstance(self.data, CorpusData)

    def conflict(self) -> str | None:
        if self.is_chinese != isinstance(self.model, models.ClozeConfig):
            return f"a {self.model.kind} model cannot train on {self.data.kind} data"
        return None


_SECTIONS: dict[str, type[Section]] = {
    section.kind: section
    for section in (
        Config,
        TrainConfig,
        WordData,
        DetectorData,
        CorpusData,
        CharacterData,
        models.CNNConfig,
        models.RecurrentConfig,
        models.TransformerConfig,
        models.RecurrentClozeConfig,
        models.TransformerClozeConfig,
    )
}


def shipped_configs(subfolder: str = "") -> dict[str, Path]:
    """The path of each shipped config by name, in configs/ or in its `subfolder`."""
    package = Path(__file__).parents[1]
    # A wheel carries configs/ inside the package; a checkout has it alongside.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    return {path.stem: path for path in sorted((folder / subfolder).glob("*.py"))}


def from_python_file[T](
    source: str | os.PathLike[str], shipped: dict[str, Path], kind: type[T]
) -> T:
    """Run the file at `source`, or of that name in `shipped`, and return the `kind` it defines."""
    noun, path = kind.__name__.lower(), shipped.get(os.fspath(source), Path(source))
    if not path.is_file():
        raise JaxlangError(f"{source}: no such {noun} file; shipped: {', '.join(shipped)}")
    try:
        loaded = runpy.run_path(str(path)).get(f"get_{noun}", lambda: None)()
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        line = next((f":{f.lineno}" for f in reversed(frames) if f.filename == str(path)), "")
        raise JaxlangError(f"{path}{line}: {type(error).__name__}: {error}") from error
    if not isinstance(loaded, kind):
        raise JaxlangError(f"{path}: must define get_{noun}(), which returns a {kind.__name__}")
    return loaded


def load_config(source: str | os.PathLike[str]) -> Config:
    """Load an experiment's settings.

    Args:
        source: A shipped config's name, or the path of a Python file that defines `get_config()`.

    Returns:
        A new config, which the caller may change.

    >>> load_config("cnn").model.widths
    (3, 4, 5)
    """
    return from_python_file(source, shipped_configs(), Config)


def to_dict(section: Section) -> dict[str, Any]:
    """The settings in `section` as JSON values."""
    plain: dict[str, Any] = {"kind": section.kind}
    for field in dataclasses.fields(section):
        match getattr(section, field.name):
            case Section() as inner:
                plain[field.name] = to_dict(inner)
            case os.PathLike() as path:
                plain[field.name] = os.fspath(path)
            case tuple() as items:
                plain[field.name] = list(items)
            case value:
                plain[field.name] = value
    return plain


def from_dict(plain: dict[str, Any]) -> Any:
    """The inverse of `to_dict`. An absent field takes its default, or the value of older runs."""
    section = _SECTIONS[plain["kind"]]
    plain = {f.name: f.metadata["if_absent"] for f in _fixed_by_run(section)} | plain
    return section(
        **{name: _revive(name, value) for name, value in plain.items() if name != "kind"}
    )


def with_run_rules(config: Config, run: Config) -> Config:
    """`config`, with each automatic rule for reading data as the earlier `run` chose it."""
    if type(run.data) is not type(config.data):
        return config
    fields = _fixed_by_run(type(config.data))
    automatic = [
        field.name for field in fields if getattr(config.data, field.name) == field.default
    ]
    data = dataclasses.replace(config.data, **{name: getattr(run.data, name) for name in automatic})
    return dataclasses.replace(config, data=data)


def with_architecture(config: Config, other: Config) -> Config:
    """`config` with the model of `other`, apart from the settings that only affect training."""
    names = "dropout", "attention_dropout", "remat"
    own = {name: getattr(config.model, name) for name in names if hasattr(config.model, name)}
    return dataclasses.replace(config, model=dataclasses.replace(other.model, **own))


def _fixed_by_run(section: type[Section]) -> list[dataclasses.Field[Any]]:
    return [field for field in dataclasses.fields(section) if "if_absent" in field.metadata]


def _revive(name: str, value: Any) -> Any:
    if name in ("data", "model", "train"):
        return from_dict(value)
    return tuple(value) if isinstance(value, list) else value
