"""Writing a file so that a crash leaves the old version or the new one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jaxlang.errors import JaxlangError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` once it is whole."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise JaxlangError(f"{path}: cannot be written ({error.strerror})") from error
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(content)
