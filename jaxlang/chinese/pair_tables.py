"""The header of a table of wrong and right texts."""

import regex

from jaxlang.data.corpus.normalise import HAN, normalise_chinese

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


def _words(cell: str) -> str:
    spaced = regex.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", normalise_chinese(cell))
    return spaced.lower()


def is_header(cells: list[str]) -> bool:
    """No cell is Chinese, or two are made of the words that name such columns."""
    names = [name for name in map(_words, cells) if name]
    known = [name for name in names if _CHINESE_NAME.fullmatch(name[:_LONGEST_NAME])]
    return len(known) >= 2 or not HAN.search("".join(names))


def named_columns(cells: list[str]) -> tuple[int, int] | None:
    """Where a header has the wrong text and the right text. Of two columns, it need name one."""
    names = {i: name for i, name in enumerate(map(_words, cells)) if not _ABOUT.search(name)}
    wrong, right = ({i for i in names if side.search(names[i])} for side in (_WRONG, _RIGHT))
    wrong, right = wrong - right, right - wrong
    if not any(cells[2:]) and len(wrong | right) == 1:
        wrong, right = wrong or {0, 1} - right, right or {0, 1} - wrong
    return (wrong.pop(), right.pop()) if len(wrong) == len(right) == 1 else None
