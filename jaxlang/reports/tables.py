"""An evaluation as tables of text, which the terminal and the page both show."""

import re
from typing import Any, NamedTuple

_NUMBER = re.compile(r"[\d,.]+(%| ±|$)")
MOST_LABELS = 50  # In a table. The JSON has them all.


class Table(NamedTuple):
    title: str
    columns: list[str]
    rows: list[list[str]]

    def numeric_columns(self) -> list[bool]:
        columns = range(len(self.columns))
        return [all(_NUMBER.match(row[column]) for row in self.rows) for column in columns]

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        return "\n".join(f"| {' | '.join(map(markdown_text, line))} |" for line in lines)


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*|<\[&]|(?<!\w)_", r"\\\g<0>", " ".join(text.split()))


def confused_table(pairs: list[dict[str, Any]]) -> Table:
    rows = [
        [pair["label"], pair["predicted"], f"{pair['count']:,}", ", ".join(pair["examples"])]
        for pair in pairs
    ]
    return Table("Most confused", ["label", "taken for", "words", "examples"], rows)


def evaluation_tables(evaluation: dict[str, Any]) -> list[Table]:
    """The summary first, then the details."""
    tables = _cloze_tables(evaluation) if "perplexity" in evaluation else _word_tables(evaluation)
    return [table for table in tables if table.rows]


def _word_tables(result: dict[str, Any]) -> list[Table]:
    summary = [f"{result['accuracy']:.2%}", f"{result['macro_f1']:.2%}", f"{result['examples']:,}"]
    shown, title = list(result["labels"].items()), "By label"
    if len(shown) > MOST_LABELS:
        tested = [item for item in shown if item[1]["support"]]
        tested.sort(key=lambda item: (item[1]["f1"], -item[1]["support"]))
        shown = tested[:MOST_LABELS]
        title = f"Lowest F1: {len(shown)} of {len(tested):,} labels"
    by_label = [
        [
            label,
            *(f"{row[name]:.1%}" for name in ("precision", "recall", "f1")),
            f"{row['support']:,}",
        ]
        for label, row in shown
    ]
    return [
        Table("Summary", ["accuracy", "macro F1", "words"], [summary]),
        Table(title, ["label", "precision", "recall", "F1", "words"], by_label),
        confused_table(result["confused"]),
    ]


def _cloze_tables(result: dict[str, Any]) -> list[Table]:
    def scores(title: str, row: dict[str, Any]) -> Table:
        columns = ["perplexity", "top-1", "top-5", "characters", "unknown"]
        shares = [f"{row['top1']:.2%}", f"{row['top5']:.2%}"]
        counts = [f"{row['characters']:,}", f"{row['unknown']:,}"]
        return Table(title, columns, [[f"{row['perplexity']:,.1f}", *shares, *counts]])

    positions = [
        [str(row["position"]), f"{row['top1']:.1%}", f"{row['characters']:,}"]
        for row in result["by_position"]
    ]
    examples = [[e["text"], e["answer"], " ".join(e["suggestions"])] for e in result["examples"]]
    return [
        scores("Cloze", result),
        scores("Continuation", result["continuation"]),
        Table("Examples", ["text", "answer", "suggestions"], examples),
        Table("By the blank's position", ["position", "top-1", "characters"], positions),
    ]
