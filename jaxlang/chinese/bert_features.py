"""The edits that BERT proposes, and its features for those and for the small model's.

One pass over the unmasked text helps to choose positions. Only those get masked passes.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from jaxlang.chinese.edits import Edits, Kind, as_edited, as_typed
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import FirstPass
from jaxlang.data.vocabulary import BLANK, PAD, UNK

if TYPE_CHECKING:
    from jaxlang.chinese.bert_passes import Bert

_FLOOR = -25.0
_CHANNEL_WEIGHT = 0.7
# A position gets a masked pass if the small model's log-odds of a typo there, plus a share of the
# unmasked pass's, is high enough. About one position in 25 does.
_UNMASKED_WEIGHT, _NO_CANDIDATE, _MIN_TO_MASK = 0.4, -8.0, -10.6
_MIN_OTHER = -3.5  # The small model's log-odds, for the other kinds of edit.
_MIN_MASKED = -6.0  # After the masked pass, the score that makes a substitution a candidate.


class Probe(NamedTuple):
    """Read the stream with `tokens` in place of those from `start` to `end`. BLANK is the mask."""

    start: int
    end: int
    tokens: tuple[int, ...]
    offsets: tuple[int, ...]  # Where log-probabilities are wanted, counted from `start`.


class _Unmasked(NamedTuple):
    """An entry for each token of the stream."""

    surprisal: np.ndarray
    log_probs: np.ndarray  # Of each member of its confusion set.
    scores: np.ndarray  # Of its best substitution.


def _substitution_scores(parts: Parts, typed: np.ndarray, log_probs: np.ndarray) -> np.ndarray:
    """A rough log-odds for each member of each typed token's confusion set."""
    intended = parts.confusion_sets.intended[typed]
    own = log_probs[np.arange(len(typed)), typed, None]
    scores = np.take_along_axis(log_probs, intended, 1) - own
    scores += _CHANNEL_WEIGHT * parts.confusion_sets.channel_log_probs(typed)
    return np.where(intended == UNK, -np.inf, scores)


def _read_unmasked(parts: Parts, bert: "Bert", first: FirstPass) -> _Unmasked:
    tokens, intended = first.tokens, parts.confusion_sets.intended
    surprisal, scores = np.zeros(len(tokens)), np.full(len(tokens), -np.inf)
    members = np.full((len(tokens), intended.shape[1]), _FLOOR, np.float32)
    positions = np.flatnonzero(parts.is_han[tokens])
    for chunk, log_probs in bert.unmasked(tokens, first.bounds, positions):
        some = positions[chunk]
        known = bert.known[tokens[some]]
        some, log_probs = some[known], log_probs[known].clip(_FLOOR)
        typed = tokens[some]
        surprisal[some] = -log_probs[np.arange(len(some)), typed]
        members[some] = np.take_along_axis(log_probs, intended[typed], 1)
        scores[some] = _substitution_scores(parts, typed, log_probs).max(1)
    return _Unmasked(surprisal, members, scores)


def _masked(start: int, end: int, kind: int) -> Probe:
    """A mask for each token that the edit removes, or in the gap if it removes none."""
    count = 1 if kind == Kind.MISSING else end - start
    return Probe(start, end, (BLANK,) * count, tuple(range(count)))


def _applied(start: int, end: int, tokens: np.ndarray) -> Probe:
    new = tuple(tokens[tokens != PAD].tolist())
    return Probe(start, end, new, (-2, -1, len(new), len(new) + 1))


def _proposals(
    parts: Parts, tokens: np.ndarray, positions: np.ndarray, log_probs: np.ndarray
) -> Edits:
    """At each masked position, the two best of the confusion set, and BERT's own favourite."""
    typed, rows = tokens[positions], np.arange(len(positions))
    scores, groups = _substitution_scores(parts, typed, log_probs), []
    for columns in np.argsort(-scores, axis=1, kind="stable").T[:2]:
        edits = Edits.of(
            Kind.CHARACTER, positions, 1, parts.confusion_sets.intended[typed, columns]
        )
        groups.append(edits.take(scores[rows, columns] > _MIN_MASKED))
    favourites = log_probs.argmax(1)
    sure = parts.is_han[favourites] & (log_probs.max(1) > -1) & (log_probs[rows, typed] < -7)
    return Edits.joined([*groups, Edits.of(Kind.CHARACTER, positions, 1, favourites).take(sure)])


def _masked_features(log_probs: np.ndarray, old: np.ndarray, new: np.ndarray) -> list[float]:
    old, new = old[old != PAD], new[new != PAD]
    typed, edited = (log_probs[np.arange(len(t)), t].clip(_FLOOR).sum() for t in (old, new))
    best, rank = log_probs.max(1).sum(), (log_probs[0] > edited).sum() if len(new) == 1 else 0
    return [edited - typed, typed, edited, best, best - edited, np.log1p(rank)]


def masked_log_odds(parts: Parts, first: FirstPass, edits: Edits) -> np.ndarray:
    """Rough log-odds for substitutions, from BERT and the confusion sets alone."""
    probes = list(map(_masked, edits.starts, edits.ends, edits.kinds))
    found = parts.bert.probe(first.tokens, first.bounds, probes)
    pairs = np.column_stack([first.tokens[edits.starts], edits.tokens[:, 0]])
    both = [found[probe][0, pair] for probe, pair in zip(probes, pairs, strict=True)]
    old, new = np.reshape(both, (-1, 2)).clip(_FLOOR).T
    channel, _ = parts.confusion_sets.look_up(*pairs.T)
    return np.where(parts.bert.known[pairs].all(1), new - old + channel, edits.log_odds)


def bert_features(
    parts: Parts, first: FirstPass, proposed: Edits, log_odds: np.ndarray
) -> tuple[Edits, np.ndarray, np.ndarray]:
    """The edits worth reranking, their features, and a rough score for each."""
    bert, tokens, bounds = parts.bert, first.tokens, first.bounds
    unmasked = _read_unmasked(parts, bert, first)
    is_single, small = proposed.kinds == Kind.CHARACTER, np.full(len(tokens), _NO_CANDIDATE)
    np.maximum.at(small, proposed.starts[is_single], log_odds[is_single])
    chosen = small + _UNMASKED_WEIGHT * unmasked.scores > _MIN_TO_MASK
    edits = proposed.take((log_odds > _MIN_OTHER) & (chosen[proposed.starts] | ~is_single))
    positions = np.flatnonzero(chosen)
    singles = [_masked(at, at + 1, Kind.CHARACTER) for at in positions.tolist()]
    probes = singles + list(map(_masked, edits.starts, edits.ends, edits.kinds))
    others = edits.take(edits.kinds != Kind.CHARACTER)
    probes += map(_applied, others.starts, others.ends, others.tokens)
    found = bert.probe(tokens, bounds, probes)
    if singles:
        log_probs = np.concatenate([found[probe] for probe in singles]).clip(_FLOOR)
        edits = Edits.joined([edits, _proposals(parts, tokens, positions, log_probs)]).distinct()

    old, new = as_typed(tokens, bounds, edits, 2), edits.tokens
    neighbours = as_edited(tokens, bounds, edits, 2).neighbours(2)
    before = as_typed(unmasked.surprisal, bounds, edits, 2)
    masked, after = np.zeros((len(new), 6)), before.neighbours(2)
    for i, (start, end, kind, span) in enumerate(
        zip(edits.starts, edits.ends, edits.kinds, old.span(), strict=True)
    ):
        masked[i] = _masked_features(found[_masked(start, end, kind)], span, new[i])
        if kind != Kind.CHARACTER:
            beside = neighbours[i]
            own = found[_applied(start, end, new[i])][np.arange(4), beside].clip(_FLOOR)
            counted = parts.is_han[beside] & bert.known[beside]
            after[i] = -own * counted
    typed, is_single = tokens[edits.starts], edits.kinds == Kind.CHARACTER
    is_member = parts.confusion_sets.intended[typed] == new[:, :1]
    seen = np.where(is_member, unmasked.log_probs[edits.starts], _FLOOR).max(1) * is_single
    channel = parts.confusion_sets.look_up(typed, new[:, 0])[0].clip(-20)
    surprisals = np.column_stack([before.span().sum(1), before.neighbours(2), after])
    columns = [
        masked,
        seen,
        (seen + surprisals[:, 0]) * is_single,
        np.log(surprisals + 1e-4),  # Most are close to zero.
        np.log((before.neighbours(2).sum(1) + 1e-3) / (after.sum(1) + 1e-3)),
        bert.known[typed],
    ]
    scores = np.where(is_single, (masked[:, 0] + _CHANNEL_WEIGHT * channel) / 2, edits.log_odds)
    return edits, np.column_stack(columns), scores
