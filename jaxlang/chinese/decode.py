"""From pinyin to characters: a beam search over the lattice, then rescoring by the network."""

import string
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from jaxlang.chinese.ngrams import BACKOFF_STEP
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.pinyin import Choice, Edge, Literal, parse_pinyin
from jaxlang.data.vocabulary import PAD

_BEAM, _RESCORED = 48, 12
_SHORTLIST = 6  # For each place in the beam, this many are chosen by bigrams and scored in full.
_CROWDING = 1.5
_NETWORK_SHARE = 0.35
_RECURRENCE = 0.003  # What standing in the text so far adds to a character's frequency.
_FLATTENING, _TYPICAL = 0.12, -6.5  # The n-grams back off too readily to common characters.
_ALPHANUMERIC = string.ascii_letters + string.digits


class _Beam(NamedTuple):
    """Spellings of the letters so far, after the context, padded on the left."""

    rows: np.ndarray
    lengths: np.ndarray
    channel: np.ndarray  # The log-probability of the pinyin, given the characters, plus `_bias`.
    scores: np.ndarray  # That of the characters.
    guesses: np.ndarray  # The last character's part of that, which `_settle` makes exact.

    def take(self, which: np.ndarray | slice) -> "_Beam":
        return _Beam(*(values[which] for values in self))

    def distinct(self) -> "_Beam":
        """Best first, and each row once: a text may spell the same letters in several ways."""
        order = np.argsort(-(self.channel + self.scores), kind="stable")
        texts = self.rows[order, -self.lengths.max() - 1 :].copy()
        firsts = np.unique(texts.view(f"V{texts[0].nbytes}"), return_index=True)[1]
        return self.take(order[np.sort(firsts)])


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(-values, min(count, values.size) - 1, axis=None)[:count]


def _stream(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return rows[rows != PAD], np.concatenate([[0], (rows != PAD).sum(1).cumsum()])


def _ngram_scores(parts: Parts, rows: np.ndarray, count: int) -> np.ndarray:
    """The log-probability of each row's last `count` tokens."""
    columns = list(rows[:, -count - max(parts.ngrams.reach, 1) :].T)
    return parts.ngrams.score(columns) - parts.ngrams.score(columns[:-count])


def _guess_next(parts: Parts, rows: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    """Each token's log-probability after each row: by bigrams, or the network if there are none."""
    if (ngrams := parts.ngrams).reach:
        last, which = np.unique(rows[:, -1], return_inverse=True)
        gains = ngrams.affinities(last, np.full_like(last, PAD))[:, tokens]
        return (gains + ngrams.unigrams[tokens] + BACKOFF_STEP * ngrams.backoffs[last, None])[which]
    stream, bounds = _stream(np.column_stack([rows, np.full(len(rows), tokens[0])]))
    return parts.network.at(stream, bounds, bounds[1:] - 1, left_only=True)[:, tokens]


def _bias(parts: Parts, context: np.ndarray) -> np.ndarray:
    """Nats to add for each token. A rare character that the writer has just used may well recur."""
    unigrams = parts.ngrams.unigrams
    bias = _FLATTENING * (_TYPICAL - unigrams)
    bias[context] += np.logaddexp(0, np.log(_RECURRENCE) - unigrams[context])
    return np.where(parts.is_han, bias, 0)


def _choose(
    parts: Parts, beam: _Beam, edges: list[Edge], bias: np.ndarray, count: int
) -> Iterator[tuple[int, _Beam]]:
    """For the end of each edge, the likeliest ways to add one of its characters to a row."""
    choices = [edge.output for edge in edges if isinstance(edge.output, Choice)]
    if not choices:
        return
    guessed = _guess_next(parts, beam.rows, np.concatenate([c.tokens for c in choices]))
    bounds = np.cumsum([len(choice.tokens) for choice in choices])
    for edge, choice, guesses in zip(edges, choices, np.hsplit(guessed, bounds[:-1]), strict=True):
        log_probs = choice.log_probs + bias[choice.tokens]
        totals = (beam.channel + beam.scores)[:, None] + log_probs + guesses
        old, new = np.unravel_index(_largest(totals, count), totals.shape)
        rows = np.column_stack([beam.rows[old, 1:], choice.tokens[new]])
        channel = beam.channel[old] + log_probs[new] + edge.log_prob
        last = guesses[old, new]
        yield edge.end, _Beam(rows, beam.lengths[old] + 1, channel, beam.scores[old] + last, last)


def _append(parts: Parts, beam: _Beam, literal: Literal) -> Iterator[_Beam]:
    """The word list says how likely a literal is, and the n-grams how well it fits in."""
    latin = parts.vocabulary.encode(_ALPHANUMERIC)
    follows_literal = np.isin(beam.rows[:, -1], latin) & bool(literal.gap.size)
    alone = parts.ngrams.score(list(literal.tokens[:, None]))
    for which, tokens in (
        (follows_literal, np.concatenate([literal.gap, literal.tokens])),
        (~follows_literal, literal.tokens),
    ):
        if which.any():
            some, size = beam.take(which), len(tokens)
            rows = np.column_stack([some.rows[:, size:], np.tile(tokens, (len(some.rows), 1))])
            channel = some.channel + literal.estimate - alone
            scores = some.scores + _ngram_scores(parts, rows, size)
            yield _Beam(rows, some.lengths + size, channel, scores, np.full(len(rows), np.nan))


def _settle(parts: Parts, arrivals: list[_Beam], width: int) -> _Beam:
    """The likeliest rows that reach a node, with exact scores."""
    beam = _Beam(*map(np.concatenate, zip(*arrivals, strict=True)))
    beam = beam.take(_largest(beam.channel + beam.scores, _SHORTLIST * width))
    if parts.ngrams.reach:
        beam.scores[:] += np.nan_to_num(_ngram_scores(parts, beam.rows, 1) - beam.guesses)
    return beam.distinct()


def _prune(beam: _Beam, width: int) -> _Beam:
    """The best rows of a sorted beam, but not all of one length, as "zh" is one initial or two."""
    same = beam.lengths[:, None] == np.unique(beam.lengths)
    ranks = same.cumsum(0)[same]
    return beam.take(_largest(beam.channel + beam.scores - _CROWDING * np.log(ranks), width))


def _search(parts: Parts, context: np.ndarray, lattice: list[Edge], width: int) -> _Beam:
    last, bias = max(edge.end for edge in lattice), _bias(parts, context)
    rows, zero = np.pad(context, (last // 2 + parts.ngrams.reach, 0))[None], np.zeros(1)
    arrivals = defaultdict(list, {0: [_Beam(rows, np.zeros(1, int), zero, zero, zero + np.nan)]})
    for start, leaving in groupby(lattice, lambda edge: edge.start):
        beam, choices = _prune(_settle(parts, arrivals.pop(start), width), width), []
        for edge in leaving:
            if isinstance(edge.output, Literal):
                arrivals[edge.end] += _append(parts, beam, edge.output)
            else:
                choices.append(edge)
        for end, grown in _choose(parts, beam, choices, bias, _SHORTLIST * width):
            arrivals[end].append(grown)
    return _settle(parts, arrivals[last], width)


def _network_scores(parts: Parts, beam: _Beam) -> np.ndarray:
    tokens, bounds = _stream(beam.rows)
    positions = np.concatenate(
        [np.arange(end - n, end) for end, n in zip(bounds[1:], beam.lengths, strict=True)]
    )
    targets = tokens[positions]
    own = [
        distributions[np.arange(len(distributions)), targets[chunk]]
        for chunk, distributions in parts.network.along(tokens, bounds, positions, left_only=True)
    ]
    return np.add.reduceat(
        np.concatenate(own, dtype=np.float64), beam.lengths.cumsum() - beam.lengths
    )


def spellings(
    parts: Parts, context: np.ndarray, pinyin: str, count: int
) -> list[tuple[np.ndarray, float]]:
    """The likeliest tokens for the pinyin, with their shares of the search's finalists."""
    if not (lattice := parse_pinyin(parts, pinyin)):
        return []
    last = _search(parts, context, lattice, max(_BEAM, count)).take(slice(max(_RESCORED, count)))
    totals = last.channel + last.scores
    if parts.ngrams.reach:
        totals += _NETWORK_SHARE * (_network_scores(parts, last) - last.scores)
    shares = np.exp(totals - np.logaddexp.reduce(totals))
    best = np.argsort(-shares, kind="stable")[:count]
    return [(last.rows[i, -last.lengths[i] :], float(shares[i])) for i in best]
