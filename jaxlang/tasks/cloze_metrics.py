"""Scoring a cloze model on each Han character of a text."""

from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from jaxlang.data.corpus.normalise import chinese_form, is_han
from jaxlang.data.corpus.windows import (
    cut_windows,
    encode_passages,
    joined,
    passage_around,
    window_starts,
)
from jaxlang.data.vocabulary import SPECIAL_TOKENS, Vocabulary
from jaxlang.errors import JaxlangError
from jaxlang.models.inference import compile_predictor, in_batches

_BATCH = 128
_SAMPLE_RUN = 8
_WINDOWS_BY_POSITION = 200
_EXAMPLES = 8


class Scores(NamedTuple):
    log_probability: Any
    rank: Any  # How many characters score at least as high, the right one included.


def _predict(
    model: Any, windows: Array, blanks: Int[Array, "batch each"], left_only: bool
) -> Array:
    if model.every_position:
        return model(windows, blanks, left_only)
    return model(windows, blanks[:, 0], left_only)[:, None]


def _score(model: Any, windows: Array, blanks: Int[Array, "batch each"], left_only: bool) -> Scores:
    log_probabilities = _predict(model, windows, blanks, left_only)
    targets = jnp.take_along_axis(windows, blanks, axis=1)
    own = jnp.take_along_axis(log_probabilities, targets[..., None], axis=-1)
    return Scores(own[..., 0], (log_probabilities >= own).sum(-1))


_SCORERS = {left_only: partial(_score, left_only=left_only) for left_only in (False, True)}


def _score_all(model: Any, windows: np.ndarray, blanks: np.ndarray, left_only: bool) -> Scores:
    return in_batches(compile_predictor(_SCORERS[left_only], model), windows, blanks, size=_BATCH)


class ScoredText:
    def __init__(self, passages: list[str], vocabulary: Vocabulary, window: int) -> None:
        self.text, self.vocabulary, self.window = joined(passages), vocabulary, window
        self.tokens, self.bounds = encode_passages(passages, vocabulary)
        self.han = is_han(self.text)
        self.known = self.tokens >= SPECIAL_TOKENS
        if not (self.han & self.known).any():
            raise JaxlangError("none of the Han characters to score is in the model's vocabulary")

    def positions(self, limit: int | None = None) -> np.ndarray:
        """Where the Han characters are: all of them, or about `limit` in evenly spaced runs."""
        positions = np.flatnonzero(self.han)
        every = -(-len(positions) // (limit or len(positions)))
        return positions[np.arange(len(positions)) // _SAMPLE_RUN % every == 0]

    def _windows(self, positions: np.ndarray, lead: int) -> tuple[np.ndarray, np.ndarray]:
        """The window around each position, and where it starts."""
        starts, ends = window_starts(self.bounds, positions, lead, self.window)
        return cut_windows(self.tokens, starts, ends, self.window), starts

    def scores(self, model: Any, positions: np.ndarray, left_only: bool) -> Scores:
        """Each position is scored near the middle of a window, or near the end if `left_only`."""
        # An every-position model scores a quarter of the window in each pass.
        each = self.window // 4 if model.every_position else 1
        first, _ = passage_around(self.bounds, positions)
        offsets = (positions - first) % each
        groups, group_of = np.unique(positions - offsets, return_inverse=True)
        lead = self.window - each if left_only else (self.window - each) // 2
        windows, starts = self._windows(groups, lead)
        blanks = np.minimum((groups - starts)[:, None] + np.arange(each), self.window - 1)
        scored = _score_all(model, windows, blanks, left_only)
        return Scores(*(values[group_of, offsets] for values in scored))

    def summary(
        self, model: Any, limit: int | None = None, left_only: bool = False
    ) -> dict[str, Any]:
        """A character outside the vocabulary is a miss, and is left out of the perplexity."""
        positions = self.positions(limit)
        scores, known = self.scores(model, positions, left_only), self.known[positions]
        return {
            "perplexity": float(np.exp(-scores.log_probability[known].mean(dtype=np.float64))),
            "top1": float((known & (scores.rank == 1)).mean()),
            "top5": float((known & (scores.rank <= 5)).mean()),
            "characters": len(positions),
            "unknown": int((~known).sum()),
        }

    def by_position(self, model: Any) -> list[dict[str, Any]]:
        """Accuracy with the blank at each offset in the window, on one sample of characters.

        The same characters serve at every position, so the text around them has to be long.
        """
        positions = self.positions()
        first, ends = passage_around(self.bounds, positions)
        room = np.minimum(positions - first, ends - 1 - positions)
        positions = positions[np.argsort(-np.minimum(room, self.window), kind="stable")]
        positions = _spread(
            positions[: max(_WINDOWS_BY_POSITION, (room >= self.window).sum())],
            _WINDOWS_BY_POSITION,
        )
        rows = []
        for position in range(self.window):
            windows, starts = self._windows(positions, position)
            fits, blanks = positions - starts == position, (positions - starts)[:, None]
            if fits.any():
                ranks = _score_all(model, windows, blanks, left_only=False).rank
                hits = (self.known[positions] & (ranks[:, 0] == 1))[fits]
                rows.append(
                    {"position": position, "top1": float(hits.mean()), "characters": len(hits)}
                )
        return rows

    def examples(self, model: Any) -> list[dict[str, Any]]:
        positions = _spread(self.positions(), _EXAMPLES)
        windows, starts = self._windows(positions, self.window // 2)
        predict = jax.jit(partial(_predict, left_only=False))
        scores = np.asarray(predict(model, windows, (positions - starts)[:, None]))
        ranked = np.argsort(-scores[:, 0, SPECIAL_TOKENS:])[:, :5]

        def example(at: int, guesses: np.ndarray) -> dict[str, Any]:
            before = self.text[max(at - 8, 0) : at].rpartition("\n")[2]
            after = self.text[at + 1 : at + 9].partition("\n")[0]
            return {
                "text": chinese_form(f"{before}_{after}"),
                "answer": self.text[at],
                "suggestions": [chinese_form(self.vocabulary.characters[i]) for i in guesses],
            }

        return list(map(example, positions.tolist(), ranked))

    def report(self, model: Any, limit: int | None = None) -> dict[str, Any]:
        return self.summary(model, limit) | {
            "continuation": self.summary(model, limit, left_only=True),
            "by_position": self.by_position(model),
            "examples": self.examples(model),
        }


def _spread(positions: np.ndarray, count: int) -> np.ndarray:
    """At most `count` of the positions, evenly spaced."""
    return positions[np.unique(np.linspace(0, len(positions) - 1, count).astype(int))]
