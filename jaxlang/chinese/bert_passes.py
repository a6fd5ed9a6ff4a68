"""BERT's log-probabilities for a stream of the small model's tokens, in as few passes as will do.

Rows are packed into batches of one size, so BERT compiles once, and a text gets the same answer
alone and in a batch.
"""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import regex

from jaxlang.chinese.bert import MAX_LENGTH, Embeddings, Head, Layer
from jaxlang.chinese.bert_checkpoint import Checkpoint
from jaxlang.chinese.bert_features import Probe
from jaxlang.data.corpus.normalise import chinese_form, is_han
from jaxlang.data.corpus.windows import passage_around
from jaxlang.data.vocabulary import BLANK, SPECIAL_TOKENS, Vocabulary
from jaxlang.errors import JaxlangError
from jaxlang.models.inference import compile_predictor, in_batches
from jaxlang.progress import report_progress

_PIECE = MAX_LENGTH - 8  # Leaves room for [CLS], [SEP] and inserted tokens.
_BATCH_TOKENS, _HEAD_ROWS = 128, 32
_THREADS = min(os.cpu_count() or 1, 8)
_CONTEXT = 20  # Tokens kept beyond the outermost probes of a pass.
_APART = 4  # Tokens between probes that share a pass.
_TRAILING_MASKS = 3  # Without them BERT takes the text to be finished, and predicts a full stop.
_WORD = regex.compile(r"[a-z]{2,}|\d{2,}")
_QUOTES = str.maketrans("“”‘’", "\"\"''")


class _Text(NamedTuple):
    tokens: np.ndarray  # BERT's.
    indices: np.ndarray  # For each position in the stream, its index among them.
    starts: np.ndarray  # Where each piece of at most `_PIECE` tokens starts.
    ends: np.ndarray


def _call(module: Any, *inputs: Any) -> Any:
    return module(*inputs)


def _padded(values: np.ndarray) -> np.ndarray:
    return np.pad(values, (0, _BATCH_TOKENS - len(values))).astype(np.int32)


def _packed(lengths: list[int]) -> Iterator[list[int]]:
    """The rows of each batch, which takes the longest row that fits until none does.

    >>> list(_packed([30, 90, 70, 50]))
    [[1, 0], [2, 3]]
    """
    waiting = sorted(range(len(lengths)), key=lengths.__getitem__)
    while waiting:
        batch, room = [], _BATCH_TOKENS
        while fitting := bisect_right(waiting, room, key=lengths.__getitem__):
            batch.append(waiting.pop(fitting - 1))
            room -= lengths[batch[-1]]
        yield batch


class Bert:
    """Its distributions are over the small model's vocabulary, and come a slice at a time."""

    def __init__(self, checkpoint: Checkpoint, vocabulary: Vocabulary) -> None:
        if checkpoint.max_length < MAX_LENGTH:
            raise JaxlangError(f"{checkpoint.folder}: it must read {MAX_LENGTH} tokens or more")
        self._pieces = pieces = checkpoint.tokens
        self._first, self._last, unknown = pieces["[CLS]"], pieces["[SEP]"], pieces["[UNK]"]
        self._characters = np.array([*"\0" * SPECIAL_TOKENS, *vocabulary.characters], object)
        written = (chinese_form(c).translate(_QUOTES).lower() for c in self._characters)
        self._token_of = np.array([pieces.get(c, unknown) for c in written], np.int32)
        self._full_stop = pieces.get("。", unknown)
        self._is_han = is_han("".join(self._characters))
        self.known = self._token_of != unknown
        self._token_of[BLANK] = pieces["[MASK]"]
        self._embed = compile_predictor(_call, Embeddings(checkpoint))
        self._layers = []
        for number in range(checkpoint.depth):
            self._layers.append(compile_predictor(_call, Layer(checkpoint, number)))
            report_progress("Loading BERT", number + 1, checkpoint.depth)
        self._head = compile_predictor(_call, Head(checkpoint, self._token_of, self.known))

    def unmasked(
        self, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """One pass over the text as it stands. `positions` are in order."""
        text = self._encode(tokens, bounds)
        wanted = text.indices[positions]
        groups = np.split(wanted, wanted.searchsorted(text.starts[1:]))
        rows = [
            (text.tokens[start:end], group - start)
            for start, end, group in zip(text.starts, text.ends, groups, strict=True)
            if group.size
        ]
        return self._log_probs(self.states(rows))

    def blanks(
        self, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, left_only: bool
    ) -> np.ndarray:
        """A pass for each position, which holds a BLANK."""
        rows, reach = [], _PIECE // 2
        for position, first, end in zip(positions, *passage_around(bounds, positions), strict=True):
            before = tokens[max(first + 1, position - reach) : position]
            after = tokens[position + 1 : min(end - 1, position + reach)]
            after = np.full(_TRAILING_MASKS, BLANK) if left_only else after
            row, index = self._tokenise(np.r_[before, BLANK, after])
            is_open = not left_only and self._is_han[after[-1:]].all()  # As in `_encode`.
            rows.append((np.r_[row, self._full_stop] if is_open else row, index[len(before), None]))
        return in_batches(self._head, self.states(rows), size=_HEAD_ROWS)

    def probe(
        self, tokens: np.ndarray, bounds: np.ndarray, probes: Sequence[Probe]
    ) -> dict[Probe, np.ndarray]:
        """A distribution for each offset of each probe. Probes that lie apart share a pass."""
        text, passes = self._encode(tokens, bounds), defaultdict[int, list[list[Probe]]](list)
        for probe in sorted(set(probes)):
            start = text.indices[probe.start]
            own = passes[text.starts.searchsorted(start, side="right") - 1]
            fits = (p for p in own if start - text.indices[p[-1].end] >= _APART and len(p) < 6)
            if shared := next(fits, None):
                shared.append(probe)
            else:
                own.append([probe])
        groups = [(piece, group) for piece, own in passes.items() for group in own]
        if not groups:
            return {}
        states = self.states([self._probed_row(text, *group) for group in groups])
        ordered = [probe for _, group in groups for probe in group]
        cuts = np.cumsum([len(probe.offsets) for probe in ordered])[:-1]
        log_probs = in_batches(self._head, states, size=_HEAD_ROWS)
        return dict(zip(ordered, np.split(log_probs, cuts), strict=True))

    def states(self, rows: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
        """The last layer's output, for each row of BERT's tokens at the indices given with it."""
        marked = [np.r_[self._first, row, self._last] for row, _ in rows]
        batches, found = list(_packed([len(row) for row in marked])), {}
        # XLA keeps little more than one core busy with a batch this small.
        with ThreadPoolExecutor(_THREADS) as pool:
            results = pool.map(self._read, ([marked[i] for i in batch] for batch in batches))
            for batch, result in zip(batches, results, strict=True):
                for i, states in zip(batch, result, strict=True):
                    found[i] = states[rows[i][1] + 1]
        return np.concatenate([found[i] for i in range(len(rows))])

    def _read(self, rows: list[np.ndarray]) -> list[np.ndarray]:
        lengths = np.array(list(map(len, rows)))
        tokens, positions = np.concatenate(rows), np.concatenate(list(map(np.arange, lengths)))
        x, padded_lengths = self._embed(_padded(tokens), _padded(positions)), _padded(lengths)
        for layer in self._layers:
            x = layer(x, padded_lengths)
        return np.split(np.asarray(x), lengths.cumsum())[:-1]

    def _log_probs(self, states: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for low in range(0, len(states), 8 * _HEAD_ROWS):
            chunk = slice(low, low + 8 * _HEAD_ROWS)
            yield chunk, in_batches(self._head, states[chunk], size=_HEAD_ROWS)

    def _tokenise(self, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Spaces go, and a Latin word or a number becomes its first word piece."""
        characters = self._characters[tokens]
        pieces, kept = self._token_of[tokens], characters != " "
        spelt = "".join(c.lower() if c.isascii() else " " for c in characters)
        for word in _WORD.finditer(spelt):
            prefixes = (word[0][:length] for length in range(min(len(word[0]), 20), 0, -1))
            known = (self._pieces[prefix] for prefix in prefixes if prefix in self._pieces)
            pieces[word.start()] = next(known, pieces[word.start()])
            kept[word.start() + 1 : word.end()] = False
        return pieces[kept], np.maximum(kept.cumsum() - 1, 0)

    def _encode(self, tokens: np.ndarray, bounds: np.ndarray) -> _Text:
        """A long passage is cut after a sentence, or failing that after a clause."""
        pieces, index = self._tokenise(tokens)
        sentence, clause = (
            [self._pieces.get(c, -1) for c in marks] for marks in ("。！？；", "，：")
        )
        pause = 2 * np.isin(pieces, sentence) + np.isin(pieces, clause)
        spans: list[tuple[int, int]] = []
        firsts, ends = index[bounds[:-1]] + 1, index[bounds[1:] - 1]
        # BERT expects a mark at the end, and would predict one in place of the last character.
        is_open = self._is_han[tokens[bounds[1:] - 2]]
        pieces[ends[is_open]] = self._full_stop
        for first, end in zip(firsts, ends + is_open, strict=True):
            cuts = [first]
            while end - cuts[-1] > _PIECE:
                low, high = cuts[-1] + _PIECE // 4, min(cuts[-1] + _PIECE, end - _PIECE // 8)
                cuts.append(high - pause[low:high][::-1].argmax())
            spans += pairwise([*cuts, end])
        return _Text(pieces, index, *np.array(spans).T)

    def _probed_row(
        self, text: _Text, piece: int, probes: list[Probe]
    ) -> tuple[np.ndarray, np.ndarray]:
        done = max(text.starts[piece], text.indices[probes[0].start] - _CONTEXT)
        row, wanted = list[int](), list[int]()
        for probe in probes:
            start = text.indices[probe.start]
            row += text.tokens[done:start].tolist()
            wanted += [len(row) + offset for offset in probe.offsets]
            row += self._token_of[list(probe.tokens)].tolist()
            done = start + probe.end - probe.start
        row += text.tokens[done : min(text.ends[piece], done + _CONTEXT)].tolist()
        return np.array(row), np.clip(wanted, -1, len(row))
