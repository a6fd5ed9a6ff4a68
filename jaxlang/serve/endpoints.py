"""What each endpoint takes, does and gives. The schemas both check requests and describe them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from jaxlang.chinese.api import CharPredictor, apply_typos
from jaxlang.chinese.documents.formats import FORMATS
from jaxlang.chinese.pinyin import MAX_PINYIN
from jaxlang.detector.api import LanguageDetector
from jaxlang.errors import JaxlangError

Schema = dict[str, Any]
MAX_BODY = 1_000_000
MAX_BLANKS = 200

TEXT: Schema = {"type": "string"}
_SHARE = {"type": "number", "minimum": 0, "maximum": 1}
_OFFSET = {"type": "integer", "minimum": 0, "description": "In Unicode code points."}


def list_of(items: Schema, **rules: Any) -> Schema:
    return {"type": "array", "items": items, **rules}


def record(**fields: Schema) -> Schema:
    closed = {"required": list(fields), "additionalProperties": False}
    return {"type": "object", "properties": fields, **closed}


def _count(default: int, most: int) -> Schema:
    return {"type": "integer", "minimum": 1, "maximum": most, "default": default}


_CANDIDATES = list_of(record(value=TEXT, probability=_SHARE))
_TYPO = record(
    start=_OFFSET,
    end=_OFFSET,
    found=TEXT | {"description": "Empty for a missing character, which belongs at start."},
    suggestion=TEXT | {"description": "Empty for an extra character."},
    probability=_SHARE,
)
_WORD = TEXT | {"maxLength": 100}
_CHECK_OPTIONS = {
    "threshold": _SHARE,
    "protected": list_of(_WORD, maxItems=50_000, description="Words to leave alone."),
    "format": {
        "enum": list(FORMATS),
        "default": "text",
        "description": "Only the prose is checked. Offsets are into the text as it was sent.",
    },
    "replacements": {
        "type": "object",
        "propertyNames": _WORD,
        "additionalProperties": _WORD,
        "description": "The right form of each wrong one, to report wherever it stands.",
    },
}


class Endpoint(NamedTuple):
    kind: str
    summary: str
    call: Callable[..., list[dict[str, Any]]]
    options: dict[str, Schema]
    result: Schema
    most_texts: int
    seconds: Callable[[list[str], dict[str, Any]], float]  # Roughly, for a shipped model.
    large_factor: float = 1  # How many times as long the large model takes.

    def request(self) -> Schema:
        texts = {"text": TEXT, "texts": list_of(TEXT, maxItems=self.most_texts)}
        return record(**texts, model=TEXT, **self.options) | {"required": []}


def _records(rows: list[Any]) -> list[dict[str, Any]]:
    return [row._asdict() for row in rows]


def _detect(model: LanguageDetector, texts: list[str], **options: Any) -> list[dict[str, Any]]:
    return [
        {"language": language, "candidates": _records(found)}
        for language, found in model.detect_and_rank(texts, **options)
    ]


def _fill(model: CharPredictor, texts: list[str], **options: Any) -> list[dict[str, Any]]:
    return [{"blanks": list(map(_records, blanks))} for blanks in model.fill(texts, **options)]


def _complete(model: CharPredictor, texts: list[str], **options: Any) -> list[dict[str, Any]]:
    return [{"candidates": _records(found)} for found in model.complete(texts, **options)]


def _check(model: CharPredictor, texts: list[str], **options: Any) -> list[dict[str, Any]]:
    return [
        {"typos": _records(typos), "corrected": apply_typos(text, typos)}
        for text, typos in zip(texts, model.check(texts, **options), strict=True)
    ]


def _blanks(texts: list[str]) -> int:
    return sum(text.count("_") + text.count("＿") for text in texts)


def check_work(endpoint: str, texts: list[str]) -> None:
    """The one cost that the size of a body does not bound."""
    if endpoint == "fill" and _blanks(texts) > MAX_BLANKS:
        raise JaxlangError(f"the request is over the limit of {MAX_BLANKS} blanks")


ENDPOINTS = {
    "detect": Endpoint(
        "words",
        "Name the language of a word, a phrase or a document",
        _detect,
        {
            "top_k": _count(5, 100),
            "languages": list_of(TEXT, maxItems=1_000),
            "priors": {"type": "object", "additionalProperties": {"type": "number"}},
            "min_confidence": _SHARE | {"default": 0},
        },
        record(language={"type": ["string", "null"]}, candidates=_CANDIDATES),
        most_texts=10_000,
        seconds=lambda texts, options: len(texts) * options["top_k"] / 100_000,
    ),
    "fill": Endpoint(
        "chinese",
        "Suggest characters for each _",
        _fill,
        {"top_k": _count(5, 20)},
        record(blanks=list_of(_CANDIDATES)),
        most_texts=MAX_BLANKS,
        seconds=lambda texts, _: _blanks(texts) / 40,
        large_factor=3,
    ),
    "complete": Endpoint(
        "chinese",
        "Suggest what comes next, or the characters for some pinyin",
        _complete,
        {
            "top_k": _count(5, 20),
            "pinyin": TEXT | {"maxLength": MAX_PINYIN},
            "max_length": _count(4, 8),
        },
        record(candidates=_CANDIDATES),
        most_texts=100,
        seconds=lambda texts, options: len(texts) * (10 + len(options.get("pinyin", ""))) / 800,
        large_factor=3,
    ),
    "check": Endpoint(
        "chinese",
        "Find typos",
        _check,
        _CHECK_OPTIONS,
        record(typos=list_of(_TYPO), corrected=TEXT),
        most_texts=10_000,
        seconds=lambda texts, _: sum(map(len, texts)) / 10_000,
        large_factor=10,
    ),
}
