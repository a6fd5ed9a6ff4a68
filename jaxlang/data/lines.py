"""The lines of a text file, with errors that name the file."""

import io
import json
import lzma
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from jaxlang.errors import JaxlangError

MAX_LINE = 10_000_000


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except LookupError:
        raise JaxlangError(f"unknown encoding {encoding!r}") from None


def read_lines(
    stream: IO[bytes], name: object, encoding: str = "utf-8", verbatim: bool = False
) -> Iterator[str]:
    """Each line; with its ending and any BOM if `verbatim`. Only LF, CRLF and CR end a line."""
    check_encoding(encoding)
    text = io.TextIOWrapper(stream, encoding, newline="" if verbatim else None)
    try:
        while line := text.readline(MAX_LINE + 1):
            line = line if verbatim else line.removesuffix("\n")
            if len(line) > MAX_LINE:
                raise JaxlangError(f"{name}: a line is over the limit of {MAX_LINE:,} characters")
            yield line if verbatim else line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise JaxlangError(
            f"{name}: not {encoding} text; save it as UTF-8, or name its encoding "
            "(such as gb18030, cp1252 or utf-16) in the encoding option"
        ) from error
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise JaxlangError(f"{name}: cannot be read ({error})") from error


def open_file(path: Path) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise JaxlangError(f"{path}: {(error.strerror or 'cannot be opened').lower()}") from error


def json_record(line: str, where: str) -> dict[str, Any]:
    """A line of JSON Lines, with its keys in lower case and its numbers left as text."""
    try:
        record = json.loads(line, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        raise JaxlangError(
            f"{where}: not valid JSON ({error.msg}); each line needs one object"
        ) from error
    if not isinstance(record, dict):
        raise JaxlangError(f"{where}: expected one JSON object on each line")
    return {key.strip().lower(): value for key, value in record.items()}
