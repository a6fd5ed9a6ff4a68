"""From a stream of tokens to scored edits. Each stage passes its best on to a costlier one.

1. The network reads the text once. Confusion sets propose substitutions, for a first reranker.
2. The n-grams propose edits of the other kinds, and a second reranker scores all kinds together.
3. In the large model, BERT proposes more edits, and gives a third reranker its features.

A model stops at the last stage that its file has a reranker for. If it is given BERT and has no
reranker for that, BERT's log-odds are averaged with its own.
"""

import numpy as np
import scipy.special

from jaxlang.chinese.bert_features import bert_features, masked_log_odds
from jaxlang.chinese.edit_candidates import other_edits
from jaxlang.chinese.edit_features import ROBS_TERM, edit_features, with_margins
from jaxlang.chinese.edits import NO_EDITS, UNSCORED, Edits, Kind
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import FirstPass, first_pass
from jaxlang.chinese.typo_reranker import (
    ALL_EDITS,
    SUBSTITUTIONS,
    WITH_BERT,
    has_reranker,
    rerank,
)
from jaxlang.data.vocabulary import UNK

_PLAIN_PENALTY = 2.0  # Nats, for a model that has no reranker.
# Nats. Language models favour any familiar word, and the training typos seldom stand beside a term.
_TERM_PENALTY = 2.0
_MIN_SUBSTITUTION = -4.0  # Log-odds.
_LARGE_SLACK = 2.0  # Nats. BERT may confirm an edit that the small model would not try.


def _substitutions(parts: Parts, first: FirstPass) -> Edits:
    if has_reranker(parts.arrays, SUBSTITUTIONS):
        scores = rerank(parts.arrays, SUBSTITUTIONS, first.features)
    else:
        scores = first.features[..., 0].astype(np.float64) - _PLAIN_PENALTY
    # The candidates at a position compete with each other and with the typed token.
    scores = np.pad(np.where(first.candidates == UNK, -np.inf, scores), ((0, 0), (1, 0)))
    log_odds = scipy.special.logit(scipy.special.softmax(scores, axis=1)[:, 1:]).round(5)
    starts = np.repeat(first.positions, first.candidates.shape[1])
    edits = Edits.of(Kind.CHARACTER, starts, 1, first.candidates.ravel())
    edits = edits._replace(log_odds=log_odds.ravel().clip(UNSCORED, -UNSCORED))
    return edits.take(first.candidates.ravel() != UNK)


def small_features(parts: Parts, first: FirstPass, slack: float = 0.0) -> tuple[Edits, np.ndarray]:
    substitutions = _substitutions(parts, first)
    plausible = substitutions.take(substitutions.log_odds > _MIN_SUBSTITUTION - slack)
    edits = Edits.joined([plausible, other_edits(parts, first, slack)])
    return edits, edit_features(parts, first, edits)


def large_features(parts: Parts, first: FirstPass) -> tuple[Edits, np.ndarray]:
    proposed, small = small_features(parts, first, _LARGE_SLACK)
    log_odds = rerank(parts.arrays, ALL_EDITS, small)
    edits, features, scores = bert_features(parts, first, proposed, log_odds)
    small = edit_features(parts, first, edits)
    joined = np.column_stack([small, rerank(parts.arrays, ALL_EDITS, small), features])
    return edits, with_margins(joined, edits, scores)


def _averaged_with_bert(parts: Parts, first: FirstPass, edits: Edits) -> Edits:
    edits = edits.take(edits.log_odds > _MIN_SUBSTITUTION)
    single, log_odds = edits.kinds == Kind.CHARACTER, edits.log_odds.copy()
    log_odds[single] = (log_odds[single] + masked_log_odds(parts, first, edits.take(single))) / 2
    return edits._replace(log_odds=log_odds)


def _reranked(parts: Parts, prefix: str, edits: Edits, features: np.ndarray) -> Edits:
    penalty = _TERM_PENALTY * features[:, ROBS_TERM]
    return edits._replace(log_odds=rerank(parts.arrays, prefix, features) - penalty)


def scored_edits(parts: Parts, tokens: np.ndarray, bounds: np.ndarray) -> Edits:
    """The edits that a stream may need, with their log-odds. They may overlap."""
    first = first_pass(parts, tokens, bounds)
    if first is None:
        return NO_EDITS
    if parts.has_bert and has_reranker(parts.arrays, WITH_BERT):
        return _reranked(parts, WITH_BERT, *large_features(parts, first))
    if has_reranker(parts.arrays, ALL_EDITS):
        edits = _reranked(parts, ALL_EDITS, *small_features(parts, first))
    else:
        edits = _substitutions(parts, first)
    return _averaged_with_bert(parts, first, edits) if parts.has_bert else edits
