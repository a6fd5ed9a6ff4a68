"""Sentences as someone wrote them and as they should be."""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from jaxlang.chinese.pair_tables import is_header, named_columns
from jaxlang.data.corpus.normalise import normalise_chinese
from jaxlang.data.corpus.sources import corpus_files
from jaxlang.data.tables import read_cells
from jaxlang.errors import JaxlangError

_BLOCK = 25  # Neighbouring rows come from one essay, so they stay together.
_FOLDS = 5
_SHARES = (0,) * 12 + (1,) * 5 + (2,) * 3


class Correction(NamedTuple):
    wrong: str
    right: str


class CorrectionSplits(NamedTuple):
    """A model is overconfident about text that it has read, so each stage gets its own rows."""

    reading: list[Correction]  # Joins the corpus, and gives the counts of mistakes.
    # The rerankers learn from both of these. A saved run's fingerprint covers the division.
    fitting: list[Correction]
    development: list[Correction]


def read_corrections(path: Path, encoding: str = "utf-8") -> list[Correction]:
    """The wrong and the right text of each row, as written; in that order, unless a header says."""
    rows: list[Correction] = []
    columns, header = None, None
    for number, cells in read_cells(path, encoding):
        if cells == header or not (rows or any(cells[1:])):  # A repeated header, or a title.
            continue
        if not (rows or header) and is_header(cells):
            columns, header = named_columns(cells), cells
            if not columns:
                raise JaxlangError(
                    f"{path}: the header in row {number} ({', '.join(cells)}) does not say which "
                    "text is the wrong one; name two columns wrong and right"
                )
            continue
        if not columns and any(cells[2:]):
            raise JaxlangError(
                f"{path}: row {number} has more than two cells; name two columns wrong and right"
            )
        wrong, right = (cells[i] if i < len(cells) else "" for i in columns or (0, 1))
        if not (wrong and right):
            raise JaxlangError(f"{path}: row {number} needs a wrong text and a right text")
        rows.append(Correction(wrong, right))
    if not rows:
        raise JaxlangError(f"{path}: the file holds no pairs of wrong and right text")
    return rows


def _tables(path: str, encoding: str) -> Iterator[tuple[Path, list[Correction]]]:
    for file in corpus_files(path) if path else []:
        rows = read_corrections(file, encoding)
        yield file, [Correction(*map(normalise_chinese, texts)) for texts in rows]


def split_corrections(path: str, encoding: str, seed: int) -> CorrectionSplits:
    """The normalised rows at `path`, in the ratio 12:5:3. No sentence is in two parts."""
    splits = CorrectionSplits([], [], [])
    part_of: dict[str, int] = {}
    for file, rows in _tables(path, encoding):
        for number, row in enumerate(rows):
            lot = zlib.crc32(f"{seed} {file.stem} {number // _BLOCK}".encode())
            splits[part_of.setdefault(row.right, _SHARES[lot % len(_SHARES)])].append(row)
    return splits


def cross_validation_folds(
    splits: CorrectionSplits, extra_path: str, encoding: str
) -> list[list[Correction]]:
    """The rows that stay out of the corpus, and those at `extra_path`, in five folds.

    A table with no correct sentence would teach that its field is full of typos, so each of its
    rows is followed by the corrected sentence.
    """
    rows = splits.fitting + splits.development
    for _, table in _tables(extra_path, encoding):
        has_correct = any(row.wrong == row.right for row in table)
        for row in table:
            rows += [row] if has_correct else [row, Correction(row.right, row.right)]
    folds: list[list[Correction]] = [[] for _ in range(_FOLDS)]
    fold_of: dict[str, int] = {}
    for number, row in enumerate(rows):
        folds[fold_of.setdefault(row.right, number // _BLOCK % _FOLDS)].append(row)
    return folds
