"""The files in which users list protected words and replacements."""

from pathlib import Path

import regex

from jaxlang.chinese.pair_tables import is_header, named_columns
from jaxlang.data.lines import open_file, read_lines
from jaxlang.errors import JaxlangError

_QUOTES = "\"'“”‘’「」『』《》[]{} \t\u3000"
_SEPARATOR = regex.compile(r"""[,，、;；|\t]|(?<=\p{Han})\s+(?=\p{Han})|["'”’」》]\s*["'“‘「《]""")
_COUNT_AND_TAG = regex.compile(
    r"(?<=\S)[\s,]++\d++(\s++[a-zA-Z]{1,4})?$|(?<=\p{Han})\s++[a-z]{1,4}$"
)
_JSON_ROW = regex.compile(r'"[^"]*+"\s*+:\s*+"[^"]*+"')
_BULLET = regex.compile(r"^([-*+]|\d+[.)])\s+")
# In order, so that a word may hold any separator but the one that its line uses.
_PAIR_SEPARATORS = (
    r"\t+",
    r"→|[-=]+>",
    r"""(?<=["'])\s*[,;:]\s*(?=["'])""",
    "[,，]",
    "[;；|=:：、]",
    r"\s+",
)


def _lines(path: Path) -> list[tuple[int, str]]:
    """Lists are UTF-8 whatever the documents are, since one list serves many documents."""
    with open_file(path) as file:
        try:
            lines = [line.strip() for line in read_lines(file, path)]
        except JaxlangError as error:
            if isinstance(error.__cause__, UnicodeError):
                raise JaxlangError(f"{path}: not UTF-8 text; save this list as UTF-8") from error
            raise
    return [
        (i, line) for i, line in enumerate(lines, 1) if line.strip(_QUOTES + ",") and line[0] != "#"
    ]


def read_protected(path: Path) -> list[str]:
    """Words on their own lines or between separators, quoted or not, or a jieba dictionary."""
    lines = (_COUNT_AND_TAG.sub("", _BULLET.sub("", line)) for _, line in _lines(path))
    words = (word.strip(_QUOTES) for line in lines for word in _SEPARATOR.split(line))
    return list(filter(None, words))


def read_replacements(path: Path) -> dict[str, str]:
    """A wrong and a right text on each line; in that order, unless a header says."""
    pairs: dict[str, str] = {}
    columns = None
    rows = ((i, row) for i, line in _lines(path) for row in _JSON_ROW.findall(line) or [line])
    for index, (number, line) in enumerate(rows):
        line = line.rstrip(",")
        splits = (regex.split(separator, line) for separator in _PAIR_SEPARATORS)
        cells = [cell.strip(_QUOTES) for cell in next((s for s in splits if len(s) > 1), [line])]
        if index == 0 and is_header(cells) and (columns := named_columns(cells)):
            continue
        if len(cells) <= max(columns or (1,)) or (len(cells) > 2 and not columns):
            raise JaxlangError(f"{path}: row {number} needs a wrong text and a right text, only")
        wrong, right = (cells[i] for i in columns or (0, 1))
        if not wrong:
            raise JaxlangError(f"{path}: row {number} has no wrong text")
        if pairs.setdefault(wrong, right) != right:
            raise JaxlangError(f"{path}: row {number} gives {wrong} a second replacement")
    return pairs
