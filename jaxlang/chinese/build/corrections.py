"""Sentences as someone wrote them and as they should be."""

import zlib
from pathlib import Path
from typing import NamedTuple

from jaxlang.data.corpus.normalise import HAN, normalise_chinese
from jaxlang.data.corpus.sources import corpus_files
from jaxlang.data.tables import read_cells
from jaxlang.errors import JaxlangError

_RIGHT = frozenset("right correct corrected target 正确 正確 正确句 正确句子".split())
_WRONG = frozenset("wrong error incorrect original source 错误 錯誤 原句 错误句子".split())
_BLOCK = 25  # Neighbouring rows come from one essay, so they stay together.
_SHARES = (0,) * 12 + (1,) * 5 + (2,) * 3


class Correction(NamedTuple):
    wrong: str
    right: str


class CorrectionSplits(NamedTuple):
    """A model is overconfident about text that it has read, so each stage gets its own rows."""

    reading: list[Correction]  # Joins the corpus, and gives the counts of mistakes.
    fitting: list[Correction]  # Teaches how to weigh the evidence for a typo.
    development: list[Correction]  # Sets the threshold.


def _is_header(names: list[str]) -> bool:
    return not HAN.search("".join(names)) or not _RIGHT.isdisjoint(names)


def _named_columns(names: list[str]) -> tuple[int, int] | None:
    """Where a header has the wrong text and the right text. Of two columns, it need name one."""
    wrong, right = ([i for i, n in enumerate(names) if n in known] for known in (_WRONG, _RIGHT))
    if wrong and right:
        return wrong[0], right[0]
    if not any(names[2:]) and (wrong == [1] or right == [0]):
        return 1, 0
    return None


def read_corrections(path: Path, encoding: str = "utf-8") -> list[Correction]:
    """The wrong and the right text of each row, as written; in that order, unless a header says."""
    rows: list[Correction] = []
    columns = None
    for number, cells in read_cells(path, encoding):
        names = [cell.lower() for cell in cells]
        if not rows and (not any(cells[1:]) or _is_header(names)):
            columns = _named_columns(names) or columns
            continue
        if not columns and any(cells[2:]):
            raise JaxlangError(
                f"{path}: row {number} has more than two cells; name two columns wrong and right"
            )
        wrong, right = (cells[i] if i < len(cells) else "" for i in columns or (0, 1))
        if len(wrong) != len(right):
            raise JaxlangError(
                f"{path}: row {number} has a wrong text of {len(wrong)} characters and a right "
                f"text of {len(right)}; they must be of one length"
            )
        rows.append(Correction(wrong, right))
    if not rows:
        raise JaxlangError(f"{path}: the file holds no pairs of wrong and right text")
    return rows


def split_corrections(path: str, encoding: str, seed: int) -> CorrectionSplits:
    """The normalised rows of the files at `path`, dealt 12:5:3. No sentence is in two parts."""
    splits = CorrectionSplits([], [], [])
    part_of: dict[str, int] = {}
    for file in corpus_files(path) if path else []:
        for number, texts in enumerate(read_corrections(file, encoding)):
            row = Correction(*map(normalise_chinese, texts))
            lot = zlib.crc32(f"{seed} {file.stem} {number // _BLOCK}".encode())
            splits[part_of.setdefault(row.right, _SHARES[lot % len(_SHARES)])].append(row)
    return splits
