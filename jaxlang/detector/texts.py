"""From what callers pass to lists of texts that are small enough to score at once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from jaxlang.arguments import in_chunks
from jaxlang.detector.markup import without_markup
from jaxlang.detector.sums import MOST_WORDS
from jaxlang.detector.tokeniser import tokenise

# With so many texts and characters, a batch's arrays stay near the cache.
_BATCH_TEXTS, _BATCH_CHARACTERS = 4_096, 1 << 18
_PIECE = 1 << 16


def is_missing(value: Any) -> bool:
    """Whether `value` is None, a NaN, or pandas' NA or NaT."""
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    return getattr(value, "ndim", 0) == 0 and bool(value != value)


def is_single(text: Any) -> bool:
    """Whether `text` is one text, or one missing value, and not several."""
    return isinstance(text, str) or (not isinstance(text, Iterable) and is_missing(text))


def _present(texts: Iterable[Any]) -> Iterator[str]:
    return (text if isinstance(text, str) or not is_missing(text) else "" for text in texts)


def batches(texts: Any) -> Iterator[list[str]]:
    """One text, or those of a list, a column or any iterable. A missing value is an empty text."""
    if is_single(texts):
        texts = [texts]
    elif isinstance(texts, Mapping) or len(getattr(texts, "shape", ())) > 1:
        raise TypeError(
            f"expected texts, not a whole {type(texts).__name__}; "
            "pass one column, as in table['text']"
        )
    elif isinstance(texts, bytes) or not isinstance(texts, Iterable):
        raise TypeError(f"a text must be a str, not {type(texts).__name__}")
    elif hasattr(texts, "to_pylist"):  # Arrow iterates over its own scalars.
        texts = texts.to_pylist()
    elif hasattr(texts, "tolist"):
        texts = texts.tolist()
    if not isinstance(texts, list):
        for chunk in in_chunks(_present(texts), _BATCH_CHARACTERS):
            yield from batches(chunk)
        return
    for start in range(0, len(texts), _BATCH_TEXTS):
        batch = texts[start : start + _BATCH_TEXTS]
        if set(map(type, batch)) == {str} and sum(map(len, batch)) <= 2 * _BATCH_CHARACTERS:
            yield batch
        else:
            yield from in_chunks(_present(batch), _BATCH_CHARACTERS)


def pieces(text: str) -> Iterator[tuple[int, str]]:
    """The text in short pieces, each with its position. A cut is at a space where there is one."""
    start = 0
    while start < len(text):
        end = start + _PIECE
        if end < len(text):
            end = text.rfind(" ", start + _PIECE // 2, end) + 1 or end
        yield start, text[start:end]
        start = end


def _sample(text: str) -> str:
    """Evenly spread words of a long text, found in little memory."""
    samples, total = [], 0
    for _, piece in pieces(without_markup(text)):
        typed = tokenise([piece], skip_markup=False).typed
        stride = max(len(typed) // MOST_WORDS, 1)
        samples.append((typed[::stride].tolist(), len(typed)))
        total += len(typed)
    shares = [
        (words, min(-(-MOST_WORDS * count // total), len(words)))
        for words, count in samples
        if count
    ]
    return " ".join(words[i * len(words) // n] for words, n in shares for i in range(n))


def shortened(texts: Sequence[str]) -> Sequence[str]:
    """`texts`, with a sample in place of each that is too long to tokenise at once."""
    if max(map(len, texts)) <= _PIECE:
        return texts
    return [_sample(text) if len(text) > _PIECE else text for text in texts]
