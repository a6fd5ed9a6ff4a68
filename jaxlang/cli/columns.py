"""Adding columns to a table as it streams past, with every other cell left as it was typed."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise, tee
from typing import NamedTuple

from jaxlang.data.tables import TITLE_ROWS, check_width, split_rows, tidy
from jaxlang.errors import JaxlangError

_BLOCK_CHARACTERS = 1 << 18


class _Row(NamedTuple):
    number: int
    cells: list[str]
    typed: str  # Without the line ending.
    ending: str


def _is_named(cell: str, name: str) -> bool:
    return tidy(cell).casefold() == tidy(name).casefold()


def _rows(lines: Iterator[str], name: str, column: str) -> tuple[str, Iterator[_Row]]:
    lines, typed_lines = tee(lines)
    bare = (line.rstrip("\r\n").removeprefix("\ufeff") for line in lines)
    top = list(islice(bare, TITLE_ROWS))
    # In a table of one column, a comma or a semicolon is text.
    alone = _is_named(next(filter(None, top), "").strip('"'), column) and bool(top)
    separator, rows = split_rows(chain(top, bare), name, "\t" if alone else None)

    def with_their_lines() -> Iterator[_Row]:
        for (number, cells), (following, _) in pairwise(chain(rows, [(0, [])])):
            typed = "".join(islice(typed_lines, following - number if following else None))
            body = typed.rstrip("\r\n")
            yield _Row(number, cells, body, typed[len(body) :])

    if alone and name.lower().endswith(".csv"):
        return ",", (row._replace(typed=_as_one_cell(row)) for row in with_their_lines())
    return separator, with_their_lines()


def _as_one_cell(row: _Row) -> str:
    """Quoted, if it is not yet and would no longer be read as one cell."""
    return _quoted(row.typed, ",") if row.cells == [row.typed.strip()] else row.typed


def _quoted(cell: str, separator: str) -> str:
    return '"' + cell.replace('"', '""') + '"' if separator in cell or cell[:1] == '"' else cell


def _find_header(top: list[_Row], name: str, column: str) -> tuple[int, int]:
    """The positions of the header among the first rows, and of the column in it."""
    for position, row in enumerate(top):
        exact = [i for i, cell in enumerate(row.cells) if tidy(cell) == tidy(column)]
        found = exact or [i for i, cell in enumerate(row.cells) if _is_named(cell, column)]
        if len(found) > 1:
            raise JaxlangError(f"{name}: {len(found)} columns are named {column!r}")
        if found:
            return position, found[0]
    widest = max((row.cells for row in top), key=len, default=[])
    has = f"its columns are {', '.join(map(repr, widest))}" if any(widest) else "it is empty"
    raise JaxlangError(f"{name}: no column is named {column!r}; {has}")


def _blocks(rows: Iterator[_Row]) -> Iterator[list[_Row]]:
    block, size = [], 0
    for row in rows:
        block.append(row)
        if (size := size + len(row.typed) + 1) > _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    yield block


def with_columns(
    lines: Iterator[str],
    name: str,
    column: str,
    headings: list[str],
    new_cells: Callable[[list[str]], list[list[str]]],
) -> Iterator[str]:
    """The text of a CSV or TSV table with more columns, in blocks.

    Args:
        lines: The table's, with their endings.
        name: What errors call the table.
        column: The heading of the column that the new ones are computed from.
        headings: Of the new columns. They get the prefix "detected_" if the table has one of them.
        new_cells: From cells of `column` to the new cells of their rows.
    """
    separator, rows = _rows(lines, name, column)
    top = list(islice(rows, TITLE_ROWS))
    position, index = _find_header(top, name, column)
    header, width = top[position], len(top[position].cells)
    while any(_is_named(cell, heading) for cell in header.cells for heading in headings):
        headings = [f"detected_{heading}" for heading in headings]

    def extended(row: _Row, cells: list[str]) -> str:
        if not row.typed.strip(" "):
            return row.typed + row.ending
        # A row may stop short of the header, or run past it with empty cells.
        typed = row.typed + separator * (width - len(row.cells))
        typed = typed.rsplit(separator, max(len(row.cells) - width, 0))[0]
        return separator.join([typed, *(_quoted(cell, separator) for cell in cells)]) + row.ending

    start = "".join(row.typed + row.ending for row in top[:position]) + extended(header, headings)
    for block in _blocks(chain(top[position + 1 :], rows)):
        texts = [check_width(row[:2], width, name)[index] for row in block]
        yield start + "".join(map(extended, block, new_cells(texts)))
        start = ""
