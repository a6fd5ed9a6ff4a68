"""From a request's body to checked texts and options."""

import json
import math
import reprlib
from functools import cache
from typing import Any, NamedTuple

import jsonschema

from jaxlang.errors import JaxlangError
from jaxlang.serve.endpoints import ENDPOINTS, check_work


class Request(NamedTuple):
    endpoint: str
    texts: list[str]
    many: bool
    model: str | None
    options: dict[str, Any]


@cache
def _validator(endpoint: str) -> Any:
    return jsonschema.Draft202012Validator(ENDPOINTS[endpoint].request())


def _number(text: str) -> float:
    """JSON has one kind of number, so 5.0 is a count too."""
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text:.20} is not a finite number")
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _decode(body: bytes) -> Any:
    try:
        value = json.loads(body, parse_int=_number, parse_float=_number, parse_constant=_number)
        json.dumps(value, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise JaxlangError("the body holds a lone surrogate, which is not a character") from None
    except (ValueError, RecursionError) as error:
        raise JaxlangError(f"the body is not valid JSON ({error})") from None
    return value


def read_request(endpoint: str, body: bytes) -> Request:
    fields = _decode(body)
    if error := next(_validator(endpoint).iter_errors(fields), None):
        message = error.message.replace(repr(error.instance), reprlib.repr(error.instance))
        limit = f" (at most {error.validator_value:,})" if "too long" in message else ""
        raise JaxlangError(f"{error.json_path[2:] or 'the body'}: {message}{limit}")
    if ("text" in fields) == ("texts" in fields):
        raise JaxlangError("give either text or texts")
    many = "texts" in fields
    texts, model = fields.pop("texts") if many else [fields.pop("text")], fields.pop("model", None)
    check_work(endpoint, texts)
    options = ENDPOINTS[endpoint].options
    defaults = {name: rules["default"] for name, rules in options.items() if "default" in rules}
    return Request(endpoint, texts, many, model, defaults | fields)
