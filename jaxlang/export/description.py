"""What travels with an exported network, so that text can be encoded without this library."""

import unicodedata
from typing import Any

from jaxlang.config import to_dict
from jaxlang.data.corpus.normalise import normalise_chinese
from jaxlang.data.text import normalise_word
from jaxlang.data.vocabulary import CODE_POINTS, UNK
from jaxlang.export.network import Network
from jaxlang.weights import ModelFile

_SPECIAL = ["<pad>", "<unknown>", "<start>", "<end>", "<blank>"]
_CARRIER = "一"  # A mark survives normalisation only after a letter.
_WORD_RULES = [
    "Compose the word (Unicode NFC).",
    "Replace each character by its list in `encoding`. One that is not there is <unknown> if it "
    "is a letter or a mark, and is otherwise dropped.",
    "Keep the first `max_length` tokens, put <start> before and <end> after, and pad on the right.",
]
_CHINESE_RULES = [
    "Strip the line, and shorten each run of spaces to one.",
    "Replace each character by its list in `encoding`, or by <unknown> if it is not there.",
    "Put <start> before the line and <end> after it, take up to `max_length` tokens around the "
    "blanks, and pad on the right. The token at a blank is not read for that blank.",
]


def _encoding(file: ModelFile) -> dict[str, list[int]]:
    """The normaliser and the vocabulary as one table, less what the rules' defaults cover."""
    data, table = file.config.data, {}
    characters = [
        character
        for character in map(chr, range(CODE_POINTS))
        if unicodedata.category(character) not in ("Cn", "Co", "Cs") and character != "\n"
    ]
    if chinese := file.config.is_chinese:
        forms = normalise_chinese("\n".join(characters)).split("\n")
    else:
        forms = [normalise_word(_CARRIER + c, data.strip_accents)[1:] for c in characters]
    for character, form in zip(characters, forms, strict=True):
        tokens = file.vocabulary.encode(form).tolist()
        if tokens != ([UNK] if chinese or unicodedata.category(character)[0] in "LM" else []):
            table[character] = tokens
    return table


def describe(file: ModelFile, network: Network) -> dict[str, Any]:
    data = file.config.data
    chinese = file.config.is_chinese
    return {
        "vocabulary": [*_SPECIAL, *file.vocabulary.characters],
        "labels": file.labels,
        "rules": _CHINESE_RULES if chinese else _WORD_RULES,
        "encoding": _encoding(file),
        "max_length": data.window if chinese else data.max_length,
        "inputs": network.inputs,
        "output": network.output,
        "left_only": network.left_only,
        "model": to_dict(file.config.model),
    }
