"""From typed pinyin to a lattice of the characters that it may stand for.

Node `2 * i` is the place before letter `i`. Node `2 * i + 1` is a boundary between two syllables
across which letters `i` and `i + 1` were swapped.
"""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import regex

from jaxlang.chinese.parts import Parts
from jaxlang.chinese.pinyin_literals import find_literals
from jaxlang.chinese.pinyin_spellings import SWAPPED, spelling_tables
from jaxlang.data.corpus.normalise import narrow
from jaxlang.data.vocabulary import UNK
from jaxlang.errors import JaxlangError

MAX_PINYIN = 300
# In nats.
_UNFINISHED, _INITIAL = -4.0, -7.0
_NEEDLESS = -2.5  # For any departure from letters that are valid pinyin as they stand.
_ALSO_PINYIN, _CAPITAL = -6.0, -4.0
_ODD_DIGIT = -4.0  # For a number where a tone is expected, or the reverse.
_MARGIN = 12.0  # A path this far behind the best, by characters' frequencies, is not searched.
_READING_WEIGHT = 1.7  # The stored probabilities of readings are damped.

_LONGEST = len("zhuang") + 1
_GAP = regex.compile(r"(?:[\s'’‘]|-(?![0-9]))+")
_MARK = regex.compile(r"[^A-Za-z0-9\s'’‘-]|-(?=[0-9])")
_LETTERS = regex.compile("[a-z]+")
_TONE = regex.compile("(?<=[a-z])[1-5](?![.,:]?[0-9])")
_WHOLE_OR_INITIAL = regex.compile("([zcs]h|[^aeiouv])?[aeiouv]+(?:ng?|r)?|([zcs]h|.)")
_PUNCTUATION = {".": "。.", "\\": "、", '"': "“”", "<": "《<", ">": "》>", "[": "【[", "]": "】]"}


class Choice(NamedTuple):
    """One of `tokens`. Each has the log-probability that it would be typed so."""

    tokens: np.ndarray
    log_probs: np.ndarray
    estimate: float  # The log-probability of the whole, out of context.


class Literal(NamedTuple):
    """All of `tokens`, and before them `gap` if they follow another literal."""

    tokens: np.ndarray
    gap: np.ndarray
    estimate: float


class Edge(NamedTuple):
    start: int
    end: int
    output: Choice | Literal
    log_prob: float = 0.0


class _Keyboard:
    """What a run of letters may stand for, in one model's characters."""

    def __init__(self, parts: Parts) -> None:
        self._readings, self._unigrams = parts.readings, parts.ngrams.unigrams
        self._tables = spelling_tables(parts.readings.tokens)
        self.exact = self._tables["exact"]
        self.choice = lru_cache(4096)(self._choice)

    def _choice(self, letters: str, kind: str) -> Choice | None:
        if not (syllables := self._tables[kind].get(letters)):
            return None
        tokens = np.concatenate([self._readings.tokens[s] for s in syllables])
        log_probs = [
            _READING_WEIGHT * np.log(self._readings.probs[syllable]) + log_prob
            for syllable, log_prob in syllables.items()
        ]
        return self.among(tokens, np.concatenate(log_probs))

    def among(self, tokens: np.ndarray, log_probs: np.ndarray) -> Choice:
        return Choice(tokens, log_probs, np.logaddexp.reduce(self._unigrams[tokens] + log_probs))

    def is_pinyin(self, letters: str) -> bool:
        ends = {0}
        for end in range(1, len(letters) + 1):
            starts = ends.intersection(range(end - _LONGEST, end))
            if any(letters[start:end] in self.exact for start in starts):
                ends.add(end)
        return len(letters) in ends

    def has_tones(self, text: str) -> bool:
        """Whoever types tones ends each syllable with one. The last may be unfinished."""
        return all(run in self.exact for run in _LETTERS.findall(text.rstrip(ascii_lowercase)))


_keyboard = lru_cache(4)(_Keyboard)


def _plain(typed: str) -> str:
    """Half-width, with v for ü and no tone marks."""
    letters = regex.sub(
        r"(?i)u\u0308|(?<=[nl])u:", "v", unicodedata.normalize("NFD", narrow(typed))
    )
    letters = regex.sub(r"\p{M}", "", letters).replace("ɑ", "a").replace("ɡ", "g")
    return letters[_node_after(letters, 0) // 2 :]


def _node_after(text: str, end: int) -> int:
    """The node before the first character from `end` on that is not a separator."""
    gap = _GAP.match(text, end)
    return 2 * (gap.end() if gap else end)


def _initial_log_prob(text: str) -> float:
    """Whoever abbreviates most syllables is likely to abbreviate the next one too."""
    found = [m[2] for run in _LETTERS.findall(text) for m in _WHOLE_OR_INITIAL.finditer(run)]
    return _INITIAL * (1 - sum(map(bool, found)) / (len(found) + 1))


def _run_edges(keyboard: _Keyboard, typed: str, text: str, run: regex.Match[str]) -> Iterator[Edge]:
    """The syllables in one run of letters. `text` is `typed` in lower case."""
    doubt = _NEEDLESS * keyboard.is_pinyin(run[0])
    initial = _initial_log_prob(text) + doubt
    tone = _ODD_DIGIT * (not keyboard.has_tones(text))
    for start in range(*run.span()):
        for end in range(start + 1, min(start + _LONGEST, run.end()) + 1):
            letters, first, last = text[start:end], 2 * start, _node_after(text, end)
            ways = [
                (first, last, letters, "exact", 0.0),
                (first, last, letters, "misspelt", doubt),
            ]
            if letters in keyboard.exact and _TONE.match(text, end):
                ways += [(first, _node_after(text, end + 1), *w[2:4], w[4] + tone) for w in ways]
            if end == len(text):
                ways.append((first, last, letters, "begun", _UNFINISHED))
            if letters[1:] in ("", "h"):
                ways.append((first, last, letters, "begun", initial))
            if end < run.end():
                swapped = letters[:-1] + text[end]
                ways.append((first, 2 * end - 1, swapped, "exact", SWAPPED + doubt))
            if len(letters) > 1:
                ways.append((first + 1, last, letters[0] + letters[2:], "exact", 0.0))
            # A name may start with a capital, but one elsewhere is a sign of English.
            capitals = sum(map(str.isupper, typed[start + (letters in keyboard.exact) : end]))
            case = 0 if typed.isupper() else _CAPITAL * capitals
            for source, target, spelling, kind, log_prob in ways:
                if choice := keyboard.choice(spelling, kind):
                    yield Edge(source, target, choice, log_prob + case)


def _syllable_edges(keyboard: _Keyboard, typed: str) -> Iterator[Edge]:
    text = regex.sub("[A-Z]+", lambda capitals: capitals[0].lower(), typed)
    for run in _LETTERS.finditer(text):
        yield from _run_edges(keyboard, typed, text, run)


def _other_edges(parts: Parts, typed: str) -> Iterator[Edge]:
    keyboard, encode = _keyboard(parts), parts.vocabulary.encode
    gaps = {gap.end(): gap[0] for gap in _GAP.finditer(typed)}
    for start, end, log_prob in find_literals(typed):
        word = typed[start:end]
        if UNK not in (tokens := encode(word)):
            log_prob += _ALSO_PINYIN * keyboard.is_pinyin(word.lower())
            if _TONE.match(typed, start) and keyboard.has_tones(typed.lower()):
                log_prob += _ODD_DIGIT
            gap = encode(gaps.get(start, ""))
            literal = Literal(tokens, gap[gap != UNK], log_prob)
            yield Edge(2 * start, _node_after(typed, end), literal)
    for mark in _MARK.finditer(typed):
        tokens = encode(_PUNCTUATION.get(mark[0], mark[0]))
        if (tokens := tokens[tokens != UNK]).size:
            choice = keyboard.among(tokens, np.zeros(len(tokens)))
            yield Edge(2 * mark.start(), _node_after(typed, mark.end()), choice)


def _best_paths(edges: list[tuple[int, int, float]], origin: int) -> dict[int, float]:
    """The log-probability of the best path to each node. The edges are in topological order."""
    best = defaultdict(lambda: -math.inf, {origin: 0.0})
    for start, end, log_prob in edges:
        best[end] = max(best[end], best[start] + log_prob)
    return best


def parse_pinyin(parts: Parts, pinyin: str) -> list[Edge]:
    """The edges of the plausible paths from node 0 to the last, in order of their starts."""
    if len(pinyin) > MAX_PINYIN:
        raise JaxlangError(f"the pinyin is over the limit of {MAX_PINYIN} letters")
    typed = _plain(pinyin)
    edges = [*_syllable_edges(_keyboard(parts), typed), *_other_edges(parts, typed)]
    edges.sort(key=lambda edge: edge.start)
    scored = [(edge.start, edge.end, edge.log_prob + edge.output.estimate) for edge in edges]
    before = _best_paths(scored, 0)
    after = _best_paths([(end, start, score) for start, end, score in scored[::-1]], 2 * len(typed))
    if after[0] == -math.inf:
        stuck = max(node for node, score in before.items() if score > -math.inf and node % 2 == 0)
        raise JaxlangError(
            f"{typed[stuck // 2 :]!r:.40} is not pinyin for any characters that this model knows"
        )
    return [
        edge
        for edge, (start, end, score) in zip(edges, scored, strict=True)
        if before[start] + score + after[end] >= after[0] - _MARGIN
    ]
