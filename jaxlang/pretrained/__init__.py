"""The shipped model files."""

import os
from pathlib import Path

SHIPPED = {name: Path(__file__).parent / f"{name}.safetensors" for name in ("detector", "chinese")}


def model_path(name_or_path: str | os.PathLike[str]) -> Path:
    """A shipped model's name wins over a folder of that name, which `./` or a Path selects."""
    if isinstance(name_or_path, str) and name_or_path in SHIPPED:
        return SHIPPED[name_or_path]
    return Path(name_or_path)


def model_name(path: Path) -> str:
    """A run's model is known by its folder."""
    path = path.resolve()
    return (
        path.parent.name
        if path.name == "model.safetensors"
        else path.name.removesuffix(".safetensors")
    )
