"""The shipped model files."""

from pathlib import Path

SHIPPED = {name: Path(__file__).parent / f"{name}.safetensors" for name in ("detector", "chinese")}


def model_path(name_or_path: str) -> Path:
    """A shipped model's name wins over a folder of that name, which `./` selects."""
    return SHIPPED.get(name_or_path, Path(name_or_path))


def model_name(path: Path) -> str:
    """A run's model is known by its folder."""
    path = path.resolve()
    return (
        path.parent.name
        if path.name == "model.safetensors"
        else path.name.removesuffix(".safetensors")
    )
