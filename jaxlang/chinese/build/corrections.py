"""Sentences as someone wrote them and as they should be."""

import zlib
from pathlib import Path
from typing import NamedTuple

import regex

from jaxlang.data.corpus.normalise import HAN, normalise_chinese
from jaxlang.data.corpus.sources import corpus_files
from jaxlang.data.tables import read_cells
from jaxlang.errors import JaxlangError

# Column names are matched by their words, so `correct_text` and 正确文本 are both understood.
_RIGHT = regex.compile(
    r"\b(right|correct(ed|ions?)?|target|tgt|trg|fix(ed)?|after|gold|good|clean|reference|output"
    r"|revised|edited)\b|(?<!不)正确|[改正错订对]后|[纠改更订校修]正(?!前)|正[字句]|对的|目标"
)
_WRONG = regex.compile(
    r"\b(wrong|errors?|erroneous|incorrect|typos?|mistakes?|misspel\w+|original|source|src|before"
    r"|bad|noisy|raw|input)\b|不正确|[改正错订对]前|错(?!后)|误|原[句文始]|病句"
)
_ABOUT = regex.compile(
    r"\b(ids?|type|kind|count|position|index|file|url)\b|类型|位置|编号|数量|原因"
)
_CHINESE_NAME = regex.compile(
    r"(不?正确|[修纠更改订校][改正错订对]|[改错对原]|错误|别字|原始|病句|正字|目标|[初原定]稿|答案"
    r"|[前后的]|句子?|语句|文本?|内容|写法|[字词]语?|结果|版本?|输[入出]|[列栏][一二]?|\P{Han})+"
)
_LONGEST_NAME = 24
_BLOCK = 25  # Neighbouring rows come from one essay, so they stay together.
_SHARES = (0,) * 12 + (1,) * 5 + (2,) * 3


class Correction(NamedTuple):
    wrong: str
    right: str


class CorrectionSplits(NamedTuple):
    """A model is overconfident about text that it has read, so each stage gets its own rows."""

    reading: list[Correction]  # Joins the corpus, and gives the counts of mistakes.
    fitting: list[Correction]  # Teaches how to weigh the features for a typo.
    development: list[Correction]  # Sets the threshold.


def _words(cell: str) -> str:
    spaced = regex.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", normalise_chinese(cell))
    return spaced.lower()


def _is_header(cells: list[str]) -> bool:
    """No cell is Chinese, or two are made of the words that name such columns."""
    names = [name for name in map(_words, cells) if name]
    known = [name for name in names if _CHINESE_NAME.fullmatch(name[:_LONGEST_NAME])]
    return len(known) >= 2 or not HAN.search("".join(names))


def _named_columns(cells: list[str], where: str) -> tuple[int, int]:
    """Where a header has the wrong text and the right text. Of two columns, it need name one."""
    names = {i: name for i, name in enumerate(map(_words, cells)) if not _ABOUT.search(name)}
    wrong, right = ({i for i in names if side.search(names[i])} for side in (_WRONG, _RIGHT))
    wrong, right = wrong - right, right - wrong
    if not any(cells[2:]) and len(wrong | right) == 1:
        wrong, right = wrong or {0, 1} - right, right or {0, 1} - wrong
    if len(wrong) != 1 or len(right) != 1:
        raise JaxlangError(
            f"{where} ({', '.join(filter(None, cells))}) does not say which text is the wrong one; "
            "name two columns wrong and right"
        )
    return wrong.pop(), right.pop()


def read_corrections(path: Path, encoding: str = "utf-8") -> list[Correction]:
    """The wrong and the right text of each row, as written; in that order, unless a header says."""
    rows: list[Correction] = []
    columns, header = None, None
    for number, cells in read_cells(path, encoding):
        if cells == header or not (rows or any(cells[1:])):  # A repeated header, or a title.
            continue
        if not (rows or header) and _is_header(cells):
            columns, header = _named_columns(cells, f"{path}: the header in row {number}"), cells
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
    """The normalised rows at `path`, in the ratio 12:5:3. No sentence is in two parts."""
    splits = CorrectionSplits([], [], [])
    part_of: dict[str, int] = {}
    for file in corpus_files(path) if path else []:
        for number, texts in enumerate(read_corrections(file, encoding)):
            row = Correction(*map(normalise_chinese, texts))
            lot = zlib.crc32(f"{seed} {file.stem} {number // _BLOCK}".encode())
            splits[part_of.setdefault(row.right, _SHARES[lot % len(_SHARES)])].append(row)
    return splits
