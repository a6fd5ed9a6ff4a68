"""Sentences as someone wrote them and as they should be."""

import zlib
from pathlib import Path
from typing import NamedTuple

from jaxlang.data.chinese import HAN, normalise_chinese
from jaxlang.data.sources import corpus_files
from jaxlang.data.tables import read_cells
from jaxlang.errors import JaxlangError

_RIGHT = frozenset("right correct corrected target 正确 正確 正确句 正确句子".split())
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


def _is_header(names: tuple[str, ...]) -> bool:
    return not HAN.search("".join(names)) or not _RIGHT.isdisjoint(names)


def read_corrections(path: Path, encoding: str = "utf-8") -> list[Correction]:
    """The rows of a table whose two columns are the wrong and the right text, as written."""
    rows: list[Correction] = []
    order = 1
    for number, cells in read_cells(path, encoding):
        names = tuple(cell.lower() for cell in cells[:2])
        if not rows and (not any(cells[1:]) or _is_header(names)):
            order = -1 if names[0] in _RIGHT else order
            continue
        wrong, right = (*cells, "")[:2][::order]
        if any(cells[2:]) or len(wrong) != len(right):
            raise JaxlangError(
                f"{path}: row {number} must hold the wrong text and the right text, of one length"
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
