"""Writing a file without losing one: not to a crash, and not by replacing someone else's."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from jaxlang.errors import JaxlangError


def check_replaceable(
    path: Path, kind: str, is_kind: Callable[[Path], bool], force: bool = False
) -> None:
    """Raise an error if writing at `path` would replace a file that is not an earlier output.

    Args:
        path: Where the output is to go.
        kind: What the output is, for the message, as in "an ONNX export".
        is_kind: Whether an existing file is such an output, written by this library.
        force: The user allows any regular file to be replaced.
    """
    if not path.exists():
        return
    if not path.is_file():
        raise JaxlangError(f"{path} exists, and is not a regular file")
    if not (force or is_kind(path)):
        raise JaxlangError(f"{path} exists, and is not {kind}; choose another name, or use force")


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
    """Write `content` at `path`, so that a crash leaves the old file or the new one."""
    with replacing(path) as draft:
        draft.write_bytes(content)
