"""Messages, progress bars and tables on the terminal."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rich.progress
import rich.table
from rich import box
from rich.console import Console

from jaxlang.cli.runtime import discard_output
from jaxlang.reports.tables import Table, evaluation_tables


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit. A run goes on when the reader of its messages, such as `head`, ends."""
        discard_output(self.file)


def console(stderr: bool = False) -> Console:
    """A console on standard output or `stderr` that shows users' text as it is, never as markup."""
    return _Console(stderr=stderr, markup=False, emoji=False, highlight=False)


class _Display(logging.Handler):
    def __init__(self, bars: rich.progress.Progress) -> None:
        super().__init__()
        self.bars = bars
        self.stages: dict[str, rich.progress.TaskID] = {}

    def emit(self, record: logging.LogRecord) -> None:
        if not hasattr(record, "progress"):
            style = "yellow" if record.levelno >= logging.WARNING else None
            self.bars.console.print(record.getMessage(), style=style, soft_wrap=True)
            return
        stage, done, total, detail = record.progress
        if stage not in self.stages:
            self.stages[stage] = self.bars.add_task(stage, completed=done, detail=detail)
        self.bars.update(self.stages[stage], completed=done, total=total, detail=detail)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the library's messages and progress on standard error."""
    screen = console(stderr=True)
    bars = rich.progress.Progress(
        "{task.description}",
        rich.progress.BarColumn(bar_width=16),
        rich.progress.TaskProgressColumn(),
        rich.progress.TimeRemainingColumn(compact=True, elapsed_when_finished=True),
        rich.progress.TextColumn("{task.fields[detail]}", markup=False),
        console=screen,
        refresh_per_second=2,
        redirect_stdout=False,
        disable=not screen.is_terminal,
    )
    library, display = logging.getLogger("jaxlang"), _Display(bars)
    library.setLevel(logging.DEBUG)
    library.addHandler(display)
    library.propagate = False  # Orbax adds a root handler, which would repeat each message.
    try:
        with bars:
            yield
    finally:
        library.removeHandler(display)
        library.propagate = True


def print_table(table: Table) -> None:
    """Print `table` on standard output."""
    drawn = rich.table.Table(
        title=table.title or None,
        title_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for column, numeric in zip(table.columns, table.numeric_columns(), strict=True):
        drawn.add_column(column, justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*("".join(c if c.isprintable() else " " for c in cell) for cell in row))
    screen = console()
    if not screen.is_terminal:
        screen.width = 200
    with screen.capture() as captured:
        screen.print(drawn)
    # A Windows pipe or an ASCII locale cannot spell every example word.
    print(captured.get().encode(screen.encoding, "replace").decode(screen.encoding), end="")


def print_evaluation(evaluation: dict[str, Any], as_json: bool, tables: int | None = None) -> None:
    """Print `evaluation` as JSON, or as its first `tables` tables (by default, all)."""
    if as_json:
        print(json.dumps(evaluation))
        return
    for table in evaluation_tables(evaluation)[:tables]:
        print_table(table)
