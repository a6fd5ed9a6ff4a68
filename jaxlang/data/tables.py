"""A user's labelled words, from TSV, CSV or JSON Lines as people and spreadsheets save them."""

import csv
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from jaxlang.data.lines import json_record, open_file, read_lines
from jaxlang.errors import JaxlangError

TEXT_COLUMNS = ("text", "word", "words", "token", "term", "name")
LABEL_COLUMNS = ("label", "labels", "language", "lang", "class", "category")
_NAME_THE_COLUMNS = "add a header that calls the two columns text and label"
_TITLE_ROWS = 10


class Row(NamedTuple):
    number: int
    text: str
    label: str


def read_labelled(path: Path, encoding: str = "utf-8") -> list[Row]:
    """The file's rows. Labels that differ only in case get their commonest spelling."""
    lines = _lines(path, encoding)
    first = next((line.strip() for line in lines if line.strip()), "")
    is_json = first.startswith("{") or path.suffix.lower() in (".json", ".jsonl")
    rows = list(_json_rows(lines, path) if is_json else _table_rows(lines, path))
    if not rows:
        raise JaxlangError(f"{path}: the file holds no labelled words")
    for row in rows:
        if not row.label or not row.text:
            raise JaxlangError(f"{path}: row {row.number} has no {'label' if row.text else 'word'}")
    spelling: dict[str, str] = {}
    for label, _ in Counter(row.label for row in rows).most_common():
        spelling.setdefault(label.casefold(), label)
    return [row._replace(label=spelling[row.label.casefold()]) for row in rows]


def read_cells(path: Path, encoding: str = "utf-8") -> list[tuple[int, list[str]]]:
    """The number and the cells of each row that is not empty."""
    return _table(_lines(path, encoding), path)


def _lines(path: Path, encoding: str) -> list[str]:
    with open_file(path) as file:
        return list(read_lines(file, path, encoding))


def _tidy(cell: object) -> str:
    return "" if cell is None else unicodedata.normalize("NFC", str(cell).strip())


def _first_of(wanted: Iterable[str], names: Iterable[str]) -> str:
    return next((name for name in wanted if name in names), "")


def _json_rows(lines: list[str], path: Path) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            record = json_record(line, f"{path}: row {number}")
            cells = [
                record.get(_first_of(names, record)) for names in (TEXT_COLUMNS, LABEL_COLUMNS)
            ]
            if None in cells or any(isinstance(cell, list | dict) for cell in cells):
                raise JaxlangError(f'{path}: row {number} needs one "text" and one "label"')
            yield Row(number, *map(_tidy, cells))


def _split(lines: list[str], path: Path) -> Iterator[list[str]]:
    sample = list(islice(filter(str.strip, lines), 200))
    separator = max("\t;,|", key=lambda mark: sum(mark in line for line in sample))
    if separator == "\t":
        # Most TSV is unquoted, and there a lone quotation mark must not swallow later rows.
        yield from ([_unquote(cell.strip()) for cell in line.split("\t")] for line in lines)
        return
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise JaxlangError(f"{path}: row {reader.line_num}: {error}") from error


def _unquote(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell


def _table(lines: list[str], path: Path) -> list[tuple[int, list[str]]]:
    numbered = enumerate(([_tidy(cell) for cell in row] for row in _split(lines, path)), 1)
    return [(number, cells) for number, cells in numbered if any(cells)]


def _table_rows(lines: list[str], path: Path) -> list[Row]:
    table = _table(lines, path)
    for position, (_, cells) in enumerate(table[:_TITLE_ROWS]):
        names = [cell.lower() for cell in cells]
        text, label = _first_of(TEXT_COLUMNS, names), _first_of(LABEL_COLUMNS, names)
        if text and label:
            columns = names.index(text), names.index(label)
            return _pick(table[position + 1 :], *columns, len(names), path)
    rows = _pick(table, 0, 1, 2, path)
    _check_headerless(rows, path)
    return rows


def _pick(
    table: list[tuple[int, list[str]]], text: int, label: int, width: int, path: Path
) -> list[Row]:
    rows = []
    for number, cells in table:
        if any(cells[width:]):
            raise JaxlangError(
                f"{path}: row {number} has {len(cells)} cells, not {width}; quote any cell that "
                f"holds the separator, or {_NAME_THE_COLUMNS}"
            )
        cells += [""] * (width - len(cells))
        rows.append(Row(number, cells[text], cells[label]))
    return rows


def _check_headerless(rows: list[Row], path: Path) -> None:
    """Refuse the two layouts that would otherwise be misread without a sign."""
    labels = Counter(row.label.casefold() for row in rows)
    if len(labels) > 2 * len({row.text for row in rows}):
        raise JaxlangError(
            f"{path}: the labels seem to be in the first column; {_NAME_THE_COLUMNS}"
        )
    once = [label for label, times in labels.items() if times == 1]
    if len(rows) >= 3 * len(labels) and once and once == [rows[0].label.casefold()] != [""]:
        raise JaxlangError(
            f"{path}: row {rows[0].number} ({rows[0].text}, {rows[0].label}) may be a header, "
            f"since no other row has that label; {_NAME_THE_COLUMNS}"
        )
