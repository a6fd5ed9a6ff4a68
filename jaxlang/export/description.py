"""What travels with an exported network, so that text can be encoded without this library."""

import unicodedata
from typing import Any

import regex

from jaxlang.config import WordData, to_dict
from jaxlang.data.corpus.normalise import normalise_chinese
from jaxlang.data.text import normalise_character, normalise_word
from jaxlang.data.tokeniser import Tokeniser
from jaxlang.data.vocabulary import CODE_POINTS, UNK
from jaxlang.data.words.combine import MOST_PENALTY
from jaxlang.export.network import Network
from jaxlang.weights import ModelFile

_SPECIAL = ["<pad>", "<unknown>", "<start>", "<end>", "<blank>"]
_CARRIER = "一"  # A mark survives normalisation only after a letter.
_WORD_RULES = [
    "Compose the text (Unicode NFC), strip it, and shorten each run of white space to one space.",
    "Remove each match of the regular expression `ignored`.",
    "Make a row of the text or, if `split_words`, of each part between spaces.",
    "Replace each character by its list in `encoding`. One that is not there is <unknown> if it "
    "is a letter or a mark, and is otherwise dropped.",
    "Keep the first `max_length` tokens, put <start> before and <end> after, and pad on the right.",
    "Drop each row that has only special tokens. A text with no row left has no answer.",
    "Subtract each row's largest logit, raise what is below -`most_penalty` to that, and sum a "
    "text's rows. The largest sum is its label.",
]
_CHINESE_RULES = [
    "Strip the line, and shorten each run of spaces to one.",
    "Replace each character by its list in `encoding`, or by <unknown> if it is not there.",
    "Put <start> before the line and <end> after it, take up to `max_length` tokens around the "
    "blanks, and pad on the right. The token at a blank is not read for that blank.",
]


def _characters() -> list[str]:
    return [
        character
        for character in map(chr, range(CODE_POINTS))
        if unicodedata.category(character) not in ("Cn", "Co", "Cs") and character != "\n"
    ]


def _encoding(file: ModelFile, characters: list[str]) -> dict[str, list[int]]:
    """The normaliser and the vocabulary as one table, less what the rules' defaults cover."""
    data, table = file.config.data, {}
    if chinese := file.config.is_chinese:
        normal = normalise_chinese("\n".join(characters)).split("\n")
    elif data.keep == "all":
        normal = [normalise_character(c, data.strip_accents) for c in characters]
    else:
        normal = [normalise_word(_CARRIER + c, data.strip_accents)[1:] for c in characters]
    for character, text in zip(characters, normal, strict=True):
        tokens = file.vocabulary.encode(text).tolist()
        if tokens != ([UNK] if chinese or unicodedata.category(character)[0] in "LM" else []):
            table[character] = tokens
    return table


def _ignored(data: WordData, characters: list[str]) -> str:
    """The marks that `normalise_word` drops for what precedes them, which a table cannot see."""
    if data.keep == "all":
        return ""

    def spelt_out(members: str) -> str:
        """As ranges, since not every regular expression engine knows Unicode's properties."""
        runs = regex.findall(f"[{members}]+", "".join(characters))
        return "[" + "".join(f"{run[0]}-{run[-1]}" for run in runs) + "]"

    marks, in_word = spelt_out(r"\p{M}"), spelt_out(r"\p{L}\p{M}\p{DI}")
    cyrillic, accented = spelt_out(r"\p{Cyrillic}"), spelt_out(r"\p{Latin}\p{Greek}")
    rules = [f"(?<!{in_word}){marks}+", f"(?<={cyrillic})\u0301", "(?<=[iı])\u0307"]
    return "|".join(rules + [f"(?<={accented}){marks}+"] * data.strip_accents)


def describe(file: ModelFile, network: Network) -> dict[str, Any]:
    """The JSON that an exported file carries."""
    data, characters = file.config.data, _characters()
    if file.config.is_chinese:
        rules = {"rules": _CHINESE_RULES, "max_length": data.window}
    else:
        rules = {
            "rules": _WORD_RULES,
            "max_length": data.length,
            "ignored": _ignored(data, characters),
            "split_words": Tokeniser(file.vocabulary, data).splits_words,
            "most_penalty": MOST_PENALTY,
        }
    return {
        "vocabulary": [*_SPECIAL, *file.vocabulary.characters],
        "labels": file.labels,
        **rules,
        "encoding": _encoding(file, characters),
        "inputs": network.inputs,
        "output": network.output,
        "left_only": network.left_only,
        "model": to_dict(file.config.model),
    }
