"""Predicting hidden characters with a log-linear mix of the network, the n-grams and BERT."""

from typing import NamedTuple

import numpy as np

from jaxlang.chinese.ngrams import NGrams
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.windows import around, passage_around
from jaxlang.data.vocabulary import BLANK, SPECIAL_TOKENS, UNK

_SHORTLIST = 160
_LOOK_AHEAD, _LOOK_BACK = 16, 8
_NEIGHBOURING = 2  # Blanks this close are decoded together.
_MIN_TO_EXTEND = 0.6  # A phrase goes on while its next character is this likely.
# Of the mix, for a blank and for what comes next, which BERT never learned to predict. They are not
# fitted, since held-out text from the corpus flatters the small model.
_BERT_SHARES = 0.75, 0.5
_BERT_FLOOR = -18.0  # Also for a character that BERT does not have.
# A text reuses its words more than the network expects. The weights suit GSDSimp's development set.
_REPETITION_REACH, _REPETITION_WEIGHTS = 100, np.array([0.3, 2.0])
_CHUNK = 256


class Scored(NamedTuple):
    """A row for each position. `scores` are log-probabilities up to a constant."""

    tokens: np.ndarray
    scores: np.ndarray

    def best(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest tokens and their probabilities."""
        order = np.argsort(-self.scores, axis=1, kind="stable")[:, :count]
        probs = np.exp(self.scores - np.logaddexp.reduce(self.scores, 1, keepdims=True))
        return np.take_along_axis(self.tokens, order, 1), np.take_along_axis(probs, order, 1)


def mixture_features(
    ngrams: NGrams,
    context: np.ndarray,
    candidates: np.ndarray,
    network: np.ndarray,
    left_only: bool,
) -> np.ndarray:
    """For each candidate: the network's log-probability, its frequency, and each order's term."""
    columns = list(context.T[..., None])
    before, after = columns[: ngrams.reach], [] if left_only else columns[ngrams.reach + 1 :]
    terms = ngrams.terms([*before, candidates, *after])
    return np.stack([network, ngrams.unigrams[candidates], *terms], axis=-1)


def shortlist(
    ngrams: NGrams, context: np.ndarray, network: np.ndarray, left_only: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The tokens that the network or the neighbours favour, and their features."""
    before, _, after = np.pad(context, ((0, 0), (1, 1))).T[ngrams.reach : ngrams.reach + 3]
    rough = network + ngrams.affinities(before, 0 * after if left_only else after)
    count = min(_SHORTLIST, network.shape[1] - SPECIAL_TOKENS)
    tokens = np.sort(np.argpartition(rough, -count)[:, -count:])
    return tokens, mixture_features(
        ngrams, context, tokens, np.take_along_axis(network, tokens, 1), left_only
    )


def _weights(parts: Parts, left_only: bool) -> np.ndarray:
    """With BERT, the first feature is already a weighted sum of its and the network's."""
    if not parts.has_bert:
        return parts.mix(left_only)
    weights = parts.mix(left_only) * (1 - _BERT_SHARES[left_only])
    return np.r_[1, weights[1:]]


def _repetition_features(
    tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, candidates: np.ndarray
) -> np.ndarray:
    """Whether each candidate stands nearby: at all, and with either of the blank's neighbours."""
    nearby = around(tokens, bounds, positions, _REPETITION_REACH)
    before, after = nearby[:, _REPETITION_REACH - 1, None], nearby[:, _REPETITION_REACH + 1, None]
    nearby[:, _REPETITION_REACH] = BLANK
    same = candidates[..., None] == nearby[:, None, 1:-1]
    beside = (nearby[:, :-2] == before) | (nearby[:, 2:] == after)
    in_bigram = same & beside[:, None]
    return np.stack([same.any(-1), in_bigram.any(-1)], axis=-1)


def score_blanks(
    parts: Parts,
    tokens: np.ndarray,
    bounds: np.ndarray,
    positions: np.ndarray,
    left_only: bool = False,
    among: np.ndarray | None = None,
) -> Scored:
    """Any other BLANK in the stream is read as an unknown character."""
    readable, found = np.where(tokens == BLANK, UNK, tokens), []
    for low in range(0, len(positions), _CHUNK):
        some = positions[low : low + _CHUNK]
        network = parts.network.at(readable, bounds, some, left_only)
        if parts.has_bert:
            share, own = _BERT_SHARES[left_only], parts.mix(left_only)[0]
            bert = parts.bert.blanks(tokens, bounds, some, left_only).clip(_BERT_FLOOR)
            network = network * ((1 - share) * own) + bert * share
        context = around(tokens, bounds, some, parts.ngrams.reach)
        if among is None:
            candidates, features = shortlist(parts.ngrams, context, network, left_only)
        else:
            candidates = np.tile(among, (len(some), 1))
            features = mixture_features(
                parts.ngrams, context, candidates, network[:, among], left_only
            )
        scores = (features * _weights(parts, left_only)).sum(-1)
        if not (left_only or parts.has_bert):  # BERT sees repetition for itself.
            scores += _repetition_features(tokens, bounds, some, candidates) @ _REPETITION_WEIGHTS
        found.append((candidates, scores))
    return Scored(*map(np.concatenate, zip(*found, strict=True)))


def _with_each(
    passage: np.ndarray, position: int, tokens: np.ndarray, blank: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A copy of the passage with each of `tokens` at `position`, and where `blank` is in each."""
    rows = np.tile(passage, (len(tokens), 1))
    rows[:, position] = tokens
    bounds = np.arange(len(rows) + 1) * len(passage)
    return rows.ravel(), bounds, bounds[:-1] + blank


def _jointly(
    parts: Parts, passage: np.ndarray, position: int, neighbour: int, count: int
) -> Scored:
    """Candidates for a blank, each weighed by how well the next blank can then be filled."""
    bounds = np.array([0, len(passage)])
    (own, theirs), _ = score_blanks(parts, passage, bounds, np.array([position, neighbour])).best(
        _SHORTLIST
    )
    # The text on the right may suggest what the text on the left does not.
    back, _ = score_blanks(
        parts, *_with_each(passage, neighbour, theirs[:_LOOK_BACK], position)
    ).best(2)
    tokens = np.union1d(own[: max(count, _LOOK_AHEAD)], back)
    alone = score_blanks(parts, passage, bounds, np.array([position]), among=tokens)
    variants = _with_each(passage, position, tokens, neighbour)
    # Both scored count the n-grams that do not touch the neighbour.
    context, blank = around(*variants, parts.ngrams.reach), np.full((len(tokens), 1), BLANK)
    shared = (
        mixture_features(parts.ngrams, context, blank, 0.0 * blank, False) * _weights(parts, False)
    ).sum(-1)
    fit = np.logaddexp.reduce(score_blanks(parts, *variants).scores - shared, axis=1)
    return Scored(alone.tokens, alone.scores + fit)


def fill_blanks(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, count: int
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """The best tokens for each BLANK, given the first choices for the blanks before it."""
    tokens, filled = tokens.copy(), {}
    while (blanks := np.flatnonzero(tokens == BLANK)).size:
        first, ends = passage_around(bounds, blanks)
        due = np.flatnonzero(np.diff(first, prepend=-1))  # The first blank of each passage.
        positions, gaps = blanks[due], np.diff(blanks, append=len(tokens))[due]
        paired = (gaps <= _NEIGHBOURING) & (positions + gaps < ends[due])
        lone = positions[~paired]
        found = [(lone, score_blanks(parts, tokens, bounds, lone))] if lone.size else []
        for i, gap in zip(due[paired], gaps[paired], strict=True):
            passage, cell = tokens[first[i] : ends[i]], blanks[i] - first[i]
            found.append((blanks[i, None], _jointly(parts, passage, cell, cell + gap, count)))
        for some, scored in found:
            for position, best, probs in zip(some.tolist(), *scored.best(count), strict=True):
                filled[position], tokens[position] = (best, probs), best[0]
    return filled


def next_tokens(parts: Parts, contexts: list[np.ndarray]) -> Scored:
    """Candidates for what follows each context."""
    bounds = np.cumsum([0, *(len(context) + 1 for context in contexts)])
    tokens = np.concatenate([np.r_[context, BLANK] for context in contexts])
    return score_blanks(parts, tokens, bounds, bounds[1:] - 1, left_only=True)


def continuations(
    parts: Parts, contexts: list[np.ndarray], count: int, longest: int, is_han: np.ndarray
) -> list[list[tuple[np.ndarray, float]]]:
    """Each context's likeliest next characters, each drawn out into a phrase while that is safe."""
    tokens, probs = next_tokens(parts, contexts).best(count)
    phrases = {cell: tokens[cell][None] for cell in np.ndindex(tokens.shape)}
    growing = [cell for cell in phrases if is_han[tokens[cell]]]
    for _ in range(longest - 1):
        if not growing:
            break
        extended = [np.append(contexts[cell[0]], phrases[cell]) for cell in growing]
        steps = zip(growing, *next_tokens(parts, extended).best(1), strict=True)
        growing = []
        for cell, (token,), (prob,) in steps:
            if prob >= _MIN_TO_EXTEND and is_han[token]:
                phrases[cell] = np.append(phrases[cell], token)
                probs[cell] *= prob
                growing.append(cell)
    return [
        [(phrases[row, i], prob) for i, prob in enumerate(probs[row].tolist())]
        for row in range(len(contexts))
    ]
