"""The cells of a CSV or TSV file, as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, tee
from pathlib import Path

from jaxlang.data.lines import open_file, read_lines
from jaxlang.errors import JaxlangError

TITLE_ROWS = 10  # A header is looked for in this many rows.
_SAMPLE_LINES = 1_000
_QUOTED = re.compile(r'"[^"\t]*"')

Cells = tuple[int, list[str]]  # The number of the line on which a row starts, and its cells.


def read_cells(path: Path, encoding: str = "utf-8") -> list[Cells]:
    """The number and the cells of each row that is not empty."""
    with open_file(path) as file:
        return list(split_cells(read_lines(file, path, encoding), path))


def split_cells(lines: Iterable[str], name: object) -> Iterator[Cells]:
    """`read_cells` of a stream of lines. Errors call it `name`."""
    for number, cells in split_rows(lines, name)[1]:
        if any(cells := list(map(tidy, cells))):
            yield number, cells


def split_rows(
    lines: Iterable[str], name: object, separator: str | None = None
) -> tuple[str, Iterator[Cells]]:
    """The separator, found if none is given, and every row, the empty ones too."""
    lines = iter(lines)
    sample = list(islice(lines, _SAMPLE_LINES))
    separator, lines = separator or _separator(sample), chain(sample, lines)
    if separator == "\t":
        return separator, _tsv_rows(lines, width=max(line.count("\t") for line in sample) + 1)
    return separator, _csv_rows(lines, separator, sample, name)


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", cell.strip())


def check_width(row: Cells, width: int, name: object, advice: str = "") -> list[str]:
    """The row's cells, padded to `width`. More than that is an error."""
    number, cells = row
    if any(cells[width:]):
        raise JaxlangError(
            f"{name}: row {number} has {len(cells)} cells, not {width}; "
            f"quote any cell that holds the separator{advice}"
        )
    return cells + [""] * (width - len(cells))


def _separator(sample: list[str]) -> str:
    """The mark that the most lines have outside quotes. A mark in only a few lines is text."""
    lines = [_QUOTED.sub("", line) for line in sample if line.strip()]
    counts = {mark: sum(mark in line for line in lines) for mark in "\t;,|"}
    best = max(counts, key=counts.__getitem__)
    return best if 10 * counts[best] > len(lines) else ","


def _tsv_rows(lines: Iterator[str], width: int) -> Iterator[Cells]:
    """Most TSV is unquoted, so a quote is text unless it encloses one cell of a row that fits."""
    number = 1
    while (line := next(lines, None)) is not None:
        cells, more = line.split("\t"), 0
        if _is_open(cells[-1]):
            lines, ahead = tee(lines)
            joined, used = _close_quotes(cells, ahead)
            if used and len(joined) <= width:
                cells, more, lines = joined, used, ahead
        yield number, [_unquote(cell.strip()) for cell in cells]
        number += 1 + more


def _is_open(cell: str) -> bool:
    return cell.startswith('"') and cell.count('"') % 2 == 1


def _close_quotes(cells: list[str], lines: Iterator[str]) -> tuple[list[str], int]:
    """A TSV row whose last cell is open, completed, and how many lines that took; 0 if none do."""
    cells, pieces = cells[:-1], cells[-1:]
    for used, line in enumerate(lines, 1):
        piece, *rest = line.split("\t")
        pieces.append(piece)
        if piece.count('"') % 2 == 0 and not rest:
            continue
        if piece.count('"') % 2 == 0 or not piece.endswith('"'):
            break
        cells += ["\n".join(pieces), *rest]
        if not _is_open(cells[-1]):
            return cells, used
        pieces = [cells.pop()]
    return cells, 0


def _unquote(cell: str) -> str:
    quoted = (
        len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    )
    return cell[1:-1].replace('""', '"') if quoted else cell


def _csv_rows(
    lines: Iterator[str], separator: str, sample: list[str], name: object
) -> Iterator[Cells]:
    def parse(lines: Iterable[str], strict: bool = False) -> Iterator[list[str]]:
        ended = (f"{line}\n" for line in lines)
        return csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=strict)

    widths: Counter[int] = Counter()
    with suppress(csv.Error):  # The pass below names the row.
        widths.update(len(cells) for cells in parse(sample) if cells)
    shape = _RowShape(sample, separator, max(widths, key=widths.__getitem__, default=1))

    number, record = 1, list[str]()

    def recorded() -> Iterator[str]:
        for line in lines:
            record.append(line)
            yield line

    stray = 'opens a quote that is not closed in that row; close it, or write the quote as ""'
    try:
        for cells in parse(recorded()):
            if any("\n" in cell for cell in cells):
                next(parse(record, strict=True))
                if shape.holds_several_rows(record):
                    raise JaxlangError(f"{name}: row {number} {stray}")
            yield number, cells
            number += len(record)
            record.clear()
    except csv.Error as error:
        too_long = len(record) == 1 and len(record[0]) > csv.field_size_limit()
        cause = f"has a cell of over {csv.field_size_limit():,} characters" if too_long else stray
        raise JaxlangError(f"{name}: row {number} {cause}") from error


class _RowShape:
    """Tells a cell with line breaks from rows that two stray quotes enclose. Both are valid CSV."""

    def __init__(self, sample: list[str], separator: str, width: int) -> None:
        self.separator, self.width = separator, width
        rows = self._full_rows(sample)
        counts = enumerate(map(Counter, zip(*rows, strict=True)))
        # The columns whose values recur, as labels do.
        self.categories = {i: values for i, values in counts if 2 * len(values) <= len(rows)}

    def _full_rows(self, lines: list[str]) -> list[list[str]]:
        rows = ([cell.strip(' "') for cell in line.split(self.separator)] for line in lines)
        return [cells for cells in rows if len(cells) == self.width > 1]

    def holds_several_rows(self, lines: list[str]) -> bool:
        rows = self._full_rows(lines)
        if not self.categories:
            return len(rows) == sum(1 for line in lines if line.strip()) > 1
        for column, known in self.categories.items():
            own = Counter(cells[column] for cells in rows)
            rows = [cells for cells in rows if max(known[cells[column]], own[cells[column]]) > 1]
        return len(rows) > 1
