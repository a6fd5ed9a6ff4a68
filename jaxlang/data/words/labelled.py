"""A user's labelled texts, from a table or from JSON Lines."""

import logging
import re
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from jaxlang.data.lines import json_record, open_file, read_lines
from jaxlang.data.tables import TITLE_ROWS, Cells, check_width, split_cells, tidy
from jaxlang.errors import JaxlangError

logger = logging.getLogger(__name__)

TEXT_COLUMNS = ("text", "word", "words", "token", "term", "name")
LABEL_COLUMNS = ("label", "labels", "language", "lang", "class", "category")
_NAME_THE_COLUMNS = (
    "a header must call two columns text and label, or what data.text_column and "
    "data.label_column say"
)
_TOTAL = re.compile(
    r"((grand|sub)\W?)?(totals?|totale|totaal|sum|summe|gesamt\w*|count|итого|всего)\b.{0,12}"
    r"|[合总總小共][计計]\W?",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[=\d]")


class Row(NamedTuple):
    number: int
    text: str
    label: str


class _Columns(NamedTuple):
    """The names, in lower case, that each of the two columns may have, best first."""

    text: tuple[str, ...]
    label: tuple[str, ...]

    def find(self, cells: list[str]) -> tuple[int | None, int | None]:
        """Where the text and the label are, if `cells` is a header."""
        names = [cell.lower() for cell in cells]
        text, label = (next((names.index(n) for n in own if n in names), None) for own in self)
        return text, label


def read_labelled(
    path: Path,
    encoding: str = "utf-8",
    text_column: str = "",
    label_column: str = "",
    model_labels: Collection[str] = (),
) -> list[Row]:
    """Reads labelled texts, leaving out titles, headers and totals.

    Args:
        path: A TSV, CSV or JSON Lines file.
        encoding: The file's.
        text_column: The name of the column of texts. By default, one of `TEXT_COLUMNS`.
        label_column: The same for the labels, and `LABEL_COLUMNS`.
        model_labels: For a test file, the model's labels. A row with one of them is data, and
            the file need not have the columns that training had.

    Returns:
        The rows. Labels that differ only in case get their commonest spelling.
    """
    with open_file(path) as file:
        lines = list(read_lines(file, path, encoding))
    named = [tidy(name).lower() for name in (text_column, label_column)]
    required = [] if model_labels else list(filter(None, named))

    def choices(name: str, usual: tuple[str, ...]) -> tuple[str, ...]:
        others = () if name in required else tuple(n for n in usual if n not in named)
        return (name, *others) if name else others

    columns = _Columns(*map(choices, named, (TEXT_COLUMNS, LABEL_COLUMNS)))
    first = next((line.strip() for line in lines if line.strip()), "")
    if re.match(r'\{\s*"', first) or path.suffix.lower() in (".json", ".jsonl"):
        rows = list(_json_rows(lines, columns, path))
    else:
        table = _Table(list(split_cells(lines, path)), columns, model_labels, path)
        rows = table.rows(required)
    if not rows:
        raise JaxlangError(f"{path}: the file holds no labelled texts")
    for row in rows:
        if not row.label or not row.text:
            raise JaxlangError(f"{path}: row {row.number} has no {'label' if row.text else 'text'}")
    spelling: dict[str, str] = {}
    for name, _ in Counter(row.label for row in rows).most_common():
        spelling.setdefault(name.casefold(), name)
    return [row._replace(label=spelling[row.label.casefold()]) for row in rows]


def _json_rows(lines: list[str], columns: _Columns, path: Path) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            record = json_record(line, f"{path}: row {number}")
            cells = [next((record[n] for n in names if n in record), None) for names in columns]
            if None in cells or any(isinstance(cell, list | dict) for cell in cells):
                raise JaxlangError(
                    f'{path}: row {number} needs one "{columns.text[0]}" and one '
                    f'"{columns.label[0]}"; data.text_column and data.label_column name other keys'
                )
            yield Row(number, *(tidy(str(cell)) for cell in cells))


def _folded(cells: list[str]) -> frozenset[str]:
    return frozenset(cell.casefold() for cell in cells if cell)


class _Table:
    """Tells data from titles, headers and totals: a real label recurs in its column."""

    def __init__(
        self, cells: list[Cells], columns: _Columns, model_labels: Collection[str], path: Path
    ) -> None:
        self.cells, self.columns, self.path = cells, columns, path
        self._model_labels = {label.casefold() for label in model_labels}
        self._counts: dict[int, Counter[str]] = {}
        self._recur: dict[int, bool] = {}

    def _counts_in(self, column: int) -> Counter[str]:
        """How many different rows have each value, so that a repeated header counts once."""
        if column not in self._counts:
            rows = {tuple(map(str.casefold, cells)) for _, cells in self.cells}
            self._counts[column] = Counter(row[column] for row in rows if column < len(row))
        return self._counts[column]

    def _has_label(self, cells: list[str], column: int) -> bool:
        value = cells[column].casefold() if column < len(cells) else ""
        return bool(value) and (value in self._model_labels or self._counts_in(column)[value] > 1)

    def _labels_recur(self, column: int) -> bool:
        """Whether a label that occurs once is the exception."""
        if column not in self._recur:
            counts = Counter(row[column].casefold() for _, row in self.cells if column < len(row))
            self._recur[column] = 4 * sum(n == 1 for n in counts.values()) <= counts.total()
        return self._recur[column]

    def _error(self, number: int, cells: list[str], problem: str) -> JaxlangError:
        shown = ", ".join(filter(None, cells))[:60].replace("\n", " ")
        return JaxlangError(f"{self.path}: row {number} ({shown}) {problem}")

    def _header(self, required: list[str]) -> tuple[int, int, int] | None:
        """The index of the header row, and its columns of texts and labels."""
        for index, (_, cells) in enumerate(self.cells[:TITLE_ROWS]):
            text, label = self.columns.find(cells)
            filled = [i for i, cell in enumerate(cells) if cell]
            if (text is None) != (label is None) and len(filled) == 2:
                # One name settles two columns, unless this is data such as "word,en".
                (other,) = set(filled) - {text, label}
                likely = label is not None or bool(required) or self._labels_recur(other)
                text, label = other if text is None else text, other if label is None else label
                is_first = all(len(_folded(above)) < 2 for _, above in self.cells[:index])
                if self._has_label(cells, label) or not (likely and (is_first or required)):
                    continue
            if text is None or label is None or not _folded(cells).issuperset(required):
                continue
            if not any(self._has_label(above, label) for _, above in self.cells[:index]):
                return index, text, label
        if required and self.cells:
            number, cells = max(self.cells[:TITLE_ROWS], key=lambda row: len(_folded(row[1])))
            missing = next((name for name in required if name not in _folded(cells)), None)
            problem = f"has no column {missing!r}" if missing else "does not name both columns"
            raise self._error(
                number, cells, f"{problem}; see data.text_column and data.label_column"
            )
        return None

    def rows(self, required: list[str]) -> list[Row]:
        """The data. The header must have the `required` names."""
        header = self._header(required)
        index, text, label = header or (-1, 0, 1)
        names = [cell.casefold() for cell in self.cells[index][1]] if header else ["", ""]
        wanted, heading = (names[text], names[label]), _folded(names)
        titles = [cells for _, cells in self.cells[: max(index, 0)]]
        width, rows = len(names), []
        advice = "" if header else f". With more columns, {_NAME_THE_COLUMNS}"
        for number, cells in self.cells[index + 1 :]:
            if not self._has_label(cells, label):
                if _folded(cells) == heading:  # Joined files, whose columns may differ in order.
                    text, label = map([cell.casefold() for cell in cells].index, wanted)
                    continue
                if cells in titles or self._is_total(number, cells, label):
                    continue
                if None not in self.columns.find(cells):
                    raise self._error(
                        number, cells, "may be a header or data; remove it, or move it to the top"
                    )
            cells = check_width((number, cells), width, self.path, advice)
            rows.append(Row(number, cells[text], cells[label]))
        if rows:
            self._check_ends(rows, label, has_header=header is not None)
        return rows

    def _is_total(self, number: int, cells: list[str], label: int) -> bool:
        filled = list(filter(None, cells))
        is_total = _TOTAL.fullmatch(filled[0]) and all(map(_NUMBER.match, filled[1:]))
        if is_total and len(filled) > 1 and self._labels_recur(label):
            logger.info("%s: row %d is a total, and is left out", self.path, number)
            return True
        return False

    def _check_ends(self, rows: list[Row], label: int, has_header: bool) -> None:
        """Refuse the layouts that would otherwise be misread without a sign."""
        labels = Counter(name for _, name in {(row.text, row.label.casefold()) for row in rows})
        if not has_header and len(labels) > 2 * len({row.text for row in rows}):
            raise JaxlangError(
                f"{self.path}: the labels seem to be in the first column; {_NAME_THE_COLUMNS}"
            )
        first, last = rows[0], rows[-1]
        lone = {name for name, count in labels.items() if count == 1} - self._model_labels - {""}
        if not self._labels_recur(label):
            return
        if not has_header and first.label.casefold() in lone:
            problem = f"may be a header, since no other row has that label; {_NAME_THE_COLUMNS}"
            raise self._error(first.number, [first.text, first.label], problem)
        numbers = [name for name in labels if _NUMBER.match(name)]
        if numbers == [last.label.casefold()] and numbers[0] in lone:
            problem = "may be a total, since no other label is a number; remove it"
            raise self._error(last.number, [last.text, last.label], problem)
