"""An evaluation as tables of text, which the terminal and the page both show."""

from typing import Any, NamedTuple


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]

    def is_numeric(self, column: int) -> bool:
        return all(
            row[column].strip("%").replace(",", "").replace(".", "").isdigit() for row in self.rows
        )


def evaluation_tables(evaluation: dict[str, Any]) -> list[Table]:
    """The summary first, then the details."""
    return [table for table in _word_tables(evaluation) if table.rows]


def _word_tables(result: dict[str, Any]) -> list[Table]:
    summary = [f"{result['accuracy']:.2%}", f"{result['macro_f1']:.2%}", f"{result['examples']:,}"]
    by_label = [
        [
            label,
            *(f"{row[name]:.1%}" for name in ("precision", "recall", "f1")),
            f"{row['support']:,}",
        ]
        for label, row in result["labels"].items()
    ]
    confused = [
        [pair["label"], pair["predicted"], f"{pair['count']:,}", ", ".join(pair["examples"])]
        for pair in result["confused"]
    ]
    return [
        Table("Summary", ["accuracy", "macro F1", "words"], [summary]),
        Table("By label", ["label", "precision", "recall", "F1", "words"], by_label),
        Table("Most confused", ["label", "taken for", "words", "examples"], confused),
    ]
