"""Which Han characters look alike, by the shape codes in the Unihan database."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from jaxlang.data.corpus.sources import read_blocks
from jaxlang.errors import JaxlangError

_FILE = "Unihan_DictionaryLikeData.txt"


def _shape_keys(field: str, value: str) -> list[str]:
    """Keys that characters of a similar shape have in common."""
    match field:
        case "kCangjie":
            # The code spells the parts in order, so a radical that differs is at one end.
            cores = [value[1:], value[2:], value[:-1]]
            gaps = [f"{value[:i]}?{value[i + 1 :]}" for i in range(len(value))]
            return [value, *(key for key in cores + gaps if len(key.replace("?", "")) >= 2)]
        case "kFourCornerCode":
            return [f"corners {code[:4]}" for code in value.split()]
        case "kPhonetic":
            return [f"series {series.rstrip('*x')}" for series in value.split()]
    return []


def look_alikes(folder: str, characters: str) -> np.ndarray:
    """A similarity for each pair. A key counts for less the more characters share it."""
    path = min(Path(folder).expanduser().glob(f"{_FILE}*"), default=None)
    if path is None:
        raise JaxlangError(f"{folder}: no {_FILE} in it")
    number_of = {f"U+{ord(character):04X}": i for i, character in enumerate(characters)}
    groups = defaultdict(set)
    for block, _ in read_blocks(path, "utf-8", ""):
        for line in block.split("\n"):
            point, field, value, *_ = *line.split("\t"), "", ""
            for key in _shape_keys(field, value) if point in number_of else ():
                groups[key].add(number_of[point])
    similarity = np.zeros((len(characters),) * 2, np.float32)
    for members in map(list, groups.values()):
        similarity[np.ix_(members, members)] += 1 / len(members)
    return similarity
