"""Guessing hidden characters, by the network and the n-grams together."""

from typing import NamedTuple

import numpy as np

from jaxlang.chinese.ngrams import NGrams
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.windows import passage_around
from jaxlang.data.vocabulary import BLANK, PAD, SPECIAL_TOKENS, UNK

_SHORTLIST = 160
_LOOK_AHEAD, _LOOK_BACK = 16, 8
_NEIGHBOURING = 2  # Blanks this close are decoded together.
_SURE = 0.6  # A phrase goes on while its next character is this likely.
_CHUNK = 256


class Guesses(NamedTuple):
    """A row for each place. `scores` are log-probabilities up to a constant."""

    tokens: np.ndarray
    scores: np.ndarray

    def best(self, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest tokens and their probabilities."""
        order = np.argsort(-self.scores, axis=1, kind="stable")[:, :count]
        chances = np.exp(self.scores - np.logaddexp.reduce(self.scores, 1, keepdims=True))
        return np.take_along_axis(self.tokens, order, 1), np.take_along_axis(chances, order, 1)


def around(tokens: np.ndarray, bounds: np.ndarray, places: np.ndarray, reach: int) -> np.ndarray:
    """A row of the tokens within `reach` of each place, padded beyond its passage."""
    first, ends = passage_around(bounds, places)
    spots = places[:, None] + np.arange(-reach, reach + 1)
    inside = (first[:, None] <= spots) & (spots < ends[:, None])
    return np.where(inside, tokens.take(spots, mode="clip"), PAD)


def clues(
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
    """The tokens that the network or the neighbours favour, and their clues."""
    before, _, after = np.pad(context, ((0, 0), (1, 1))).T[ngrams.reach : ngrams.reach + 3]
    promise = network + ngrams.affinities(before, 0 * after if left_only else after)
    count = min(_SHORTLIST, network.shape[1] - SPECIAL_TOKENS)
    tokens = np.sort(np.argpartition(promise, -count)[:, -count:])
    return tokens, clues(ngrams, context, tokens, np.take_along_axis(network, tokens, 1), left_only)


def guess(
    parts: Parts,
    tokens: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
    left_only: bool = False,
    among: np.ndarray | None = None,
) -> Guesses:
    """Any other BLANK in the stream is read as an unknown character."""
    readable, found = np.where(tokens == BLANK, UNK, tokens), []
    for low in range(0, len(places), _CHUNK):
        some = places[low : low + _CHUNK]
        network = parts.reader.at(readable, bounds, some, left_only)
        context = around(tokens, bounds, some, parts.ngrams.reach)
        if among is None:
            candidates, evidence = shortlist(parts.ngrams, context, network, left_only)
        else:
            candidates = np.tile(among, (len(some), 1))
            evidence = clues(parts.ngrams, context, candidates, network[:, among], left_only)
        found.append((candidates, (evidence * parts.mix(left_only)).sum(-1)))
    return Guesses(*map(np.concatenate, zip(*found, strict=True)))


def _supposing(
    passage: np.ndarray, place: int, tokens: np.ndarray, blank: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A copy of the passage with each of `tokens` at `place`, and where `blank` is in each."""
    rows = np.tile(passage, (len(tokens), 1))
    rows[:, place] = tokens
    bounds = np.arange(len(rows) + 1) * len(passage)
    return rows.ravel(), bounds, bounds[:-1] + blank


def _jointly(parts: Parts, passage: np.ndarray, place: int, neighbour: int, count: int) -> Guesses:
    """Guesses at a blank, each weighed by how well the next blank can then be filled."""
    bounds = np.array([0, len(passage)])
    (own, theirs), _ = guess(parts, passage, bounds, np.array([place, neighbour])).best(_SHORTLIST)
    # The text on the right may suggest what the text on the left does not.
    back, _ = guess(parts, *_supposing(passage, neighbour, theirs[:_LOOK_BACK], place)).best(2)
    tokens = np.union1d(own[: max(count, _LOOK_AHEAD)], back)
    alone = guess(parts, passage, bounds, np.array([place]), among=tokens)
    supposed = _supposing(passage, place, tokens, neighbour)
    # Both guesses count the n-grams that do not touch the neighbour.
    context, blank = around(*supposed, parts.ngrams.reach), np.full((len(tokens), 1), BLANK)
    shared = (clues(parts.ngrams, context, blank, 0.0 * blank, False) * parts.mix(False)).sum(-1)
    fit = np.logaddexp.reduce(guess(parts, *supposed).scores - shared, axis=1)
    return Guesses(alone.tokens, alone.scores + fit)


def fill_blanks(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, count: int
) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """The best tokens for each BLANK, given the first choices for the blanks before it."""
    tokens, filled = tokens.copy(), {}
    while (blanks := np.flatnonzero(tokens == BLANK)).size:
        first, ends = passage_around(bounds, blanks)
        due = np.flatnonzero(np.diff(first, prepend=-1))  # The first blank of each passage.
        places, gaps = blanks[due], np.diff(blanks, append=len(tokens))[due]
        paired = (gaps <= _NEIGHBOURING) & (places + gaps < ends[due])
        lone = places[~paired]
        found = [(lone, guess(parts, tokens, bounds, lone))] if lone.size else []
        for i, gap in zip(due[paired], gaps[paired], strict=True):
            passage, spot = tokens[first[i] : ends[i]], blanks[i] - first[i]
            found.append((blanks[i, None], _jointly(parts, passage, spot, spot + gap, count)))
        for some, guesses in found:
            for place, best, chances in zip(some.tolist(), *guesses.best(count), strict=True):
                filled[place], tokens[place] = (best, chances), best[0]
    return filled


def next_tokens(parts: Parts, contexts: list[np.ndarray]) -> Guesses:
    """Guesses at what follows each context."""
    bounds = np.cumsum([0, *(len(context) + 1 for context in contexts)])
    tokens = np.concatenate([np.append(context, BLANK) for context in contexts])
    return guess(parts, tokens, bounds, bounds[1:] - 1, left_only=True)


def continuations(
    parts: Parts, contexts: list[np.ndarray], count: int, longest: int, is_han: np.ndarray
) -> list[list[tuple[np.ndarray, float]]]:
    """Each context's likeliest next characters, each drawn out into a phrase while that is safe."""
    tokens, chances = next_tokens(parts, contexts).best(count)
    phrases = {spot: tokens[spot][None] for spot in np.ndindex(tokens.shape)}
    growing = [spot for spot in phrases if is_han[tokens[spot]]]
    for _ in range(longest - 1):
        if not growing:
            break
        extended = [np.append(contexts[spot[0]], phrases[spot]) for spot in growing]
        steps = zip(growing, *next_tokens(parts, extended).best(1), strict=True)
        growing = []
        for spot, (token,), (chance,) in steps:
            if chance >= _SURE and is_han[token]:
                phrases[spot] = np.append(phrases[spot], token)
                chances[spot] *= chance
                growing.append(spot)
    return [
        [(phrases[row, i], chance) for i, chance in enumerate(chances[row].tolist())]
        for row in range(len(contexts))
    ]
