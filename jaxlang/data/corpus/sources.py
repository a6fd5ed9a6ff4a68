"""Finding a corpus's files, and reading the text out of each format."""

import bz2
import glob
import gzip
import logging
import lzma
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from jaxlang.data.corpus.normalise import passages_of
from jaxlang.data.lines import json_record, open_file, read_lines
from jaxlang.data.tables import TITLE_ROWS, check_width, split_cells
from jaxlang.errors import JaxlangError
from jaxlang.extras import require_extra

logger = logging.getLogger(__name__)

_DECOMPRESSORS: dict[str, Any] = {".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
_JSON_LINES = {".jsonl", ".ndjson", ".json"}
_TABLES = {".csv", ".tsv"}
_WIKIPEDIA, _WIKIPEDIA_EDITION = "wikimedia/wikipedia", "20231101.zh"
_BLOCK = 1_000_000


def corpus_files(path: str) -> list[Path]:
    """The file at `path`, the files under it, or those that match it. No path is Wikipedia."""
    if not path:
        return download_wikipedia()
    root = Path(path).expanduser()
    if root.is_file():
        return [root]
    pattern = f"{glob.escape(str(root))}/**" if root.is_dir() else str(root)
    files = sorted(filter(Path.is_file, map(Path, glob.glob(pattern, recursive=True))))  # noqa: PTH207
    if not files:
        raise JaxlangError(f"{path}: {'the folder is empty' if root.is_dir() else 'no such file'}")
    return files


def download_wikipedia() -> list[Path]:
    require_extra("parquet", "pyarrow")  # Before the download, not after it.
    import huggingface_hub as hub

    logger.info(
        "No data.path is set, so the corpus is Chinese Wikipedia: a 1.7 GB download from %s on "
        "Hugging Face, kept for later runs",
        _WIKIPEDIA,
    )
    try:
        pattern = f"{_WIKIPEDIA_EDITION}/*.parquet"
        folder = hub.snapshot_download(_WIKIPEDIA, repo_type="dataset", allow_patterns=pattern)
    except (
        Exception
    ) as error:  # The hub passes on its HTTP library's errors, which are no OSErrors.
        raise JaxlangError(
            f"cannot download {_WIKIPEDIA} ({type(error).__name__}); "
            "set data.path to train on your own text"
        ) from error
    return corpus_files(f"{folder}/{_WIKIPEDIA_EDITION}")


def file_format(path: Path, tables: bool = True) -> tuple[str, str]:
    """What its name says of a file: its kind, and its compression's suffix or ""."""
    name = Path(path.name.lower())
    if name.suffix == ".parquet":
        return "parquet", ""
    compression = name.suffix if name.suffix in _DECOMPRESSORS else ""
    suffix = Path(name.stem).suffix if compression else name.suffix
    if suffix in _JSON_LINES:
        return "json", compression
    return "table" if tables and suffix in _TABLES else "lines", compression


def read_passages(path: Path, encoding: str, column: str, tables: bool = True) -> list[str]:
    """Every line with Chinese in it, however short or often repeated."""
    blocks = read_blocks(path, encoding, column, tables)
    passages = [passage for block, _ in blocks for passage in passages_of(block)]
    if not passages:
        raise JaxlangError(f"{path}: no Chinese text in it")
    return passages


def read_blocks(
    path: Path, encoding: str, column: str, tables: bool = True
) -> Iterator[tuple[str, float]]:
    """Whole lines, about a million characters at a time, with the share of the file read.

    Without `tables`, CSV and TSV files are read as plain lines.
    """
    block: list[str] = []
    size, file_size = 0, path.stat().st_size if path.exists() else 0
    with open_file(path) as file:
        for text in _texts(file, path, encoding, column, tables):
            block.append(text)
            size += len(text) + 1
            if size >= _BLOCK:
                yield "\n".join(block), file.tell() / max(file_size, 1)
                block, size = [], 0
    yield "\n".join(block), 1.0


def _texts(file: IO[bytes], path: Path, encoding: str, column: str, tables: bool) -> Iterator[str]:
    kind, compression = file_format(path, tables)
    if kind == "parquet":
        return _parquet_texts(file, path, column)
    lines = read_lines(_DECOMPRESSORS[compression](file) if compression else file, path, encoding)
    if kind == "table":
        return _table_texts(lines, path, column)
    return _json_texts(lines, path, column) if kind == "json" else lines


def _json_texts(lines: Iterator[str], path: Path, column: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            text = json_record(line, f"{path}: row {number}").get(column.lower(), ())
            if not isinstance(text, str | None):
                raise JaxlangError(
                    f"{path}: row {number} has no text under {column!r}; set data.column"
                )
            yield text or ""


def _table_texts(lines: Iterator[str], path: Path, column: str) -> Iterator[str]:
    """The named column, or the only one."""
    rows = split_cells(lines, path)
    top, header = list(islice(rows, TITLE_ROWS)), [column]
    for index, (_, cells) in enumerate(top):
        if column.lower() in map(str.lower, cells):
            top, header = top[index + 1 :], cells
            break
    else:
        if wide := [cells for _, cells in top if any(cells[1:])]:
            names = ", ".join(wide[0])[:80].replace("\n", " ")
            raise JaxlangError(
                f"{path}: no column {column!r} among {names}; set data.column, or name the file "
                ".txt to read whole lines"
            )
    position = [name.lower() for name in header].index(column.lower())
    for row in chain(top, rows):
        if row[1] != header:
            yield check_width(row, len(header), path)[position]


def _parquet_texts(file: IO[bytes], path: Path, column: str) -> Iterator[str]:
    require_extra("parquet", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        if column not in table.schema_arrow.names:
            columns = ", ".join(table.schema_arrow.names)
            raise JaxlangError(f"{path}: no column {column!r} among {columns}; set data.column")
        for batch in table.iter_batches(256, columns=[column]):
            yield from batch[0].cast(pyarrow.large_string()).drop_null().to_pylist()
    except pyarrow.ArrowException as error:
        raise JaxlangError(f"{path}: cannot be read as parquet ({error})") from error
