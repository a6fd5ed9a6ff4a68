"""The features by which edits of every kind are reranked."""

import numpy as np

from jaxlang.chinese.confusion_sets import KINDS
from jaxlang.chinese.edits import Edits, Kind, Windows, as_edited, as_typed, ngram_gains
from jaxlang.chinese.error_counts import context_hashes
from jaxlang.chinese.lexicon import LONGEST_WORD
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import FirstPass
from jaxlang.data.corpus.windows import passage_around
from jaxlang.data.vocabulary import END, PAD, START

# Errors in these depend on grammar, so each gets a feature of its own.
_FUNCTION_WORDS = "的地得了是在再他她它"
_FLOOR = -20.0
ROBS_TERM = 1  # The feature that marks an edit whose new word takes part of the term beside it.


def _channel(parts: Parts, typed: Windows, edits: Edits) -> np.ndarray:
    """How likely a writer is to make each error, whatever the context."""
    old, new = typed.span()[:, :2], edits.tokens
    log_probs, kinds = parts.confusion_sets.look_up(old, new)
    substituted = np.isin(edits.kinds, (Kind.CHARACTER, Kind.WORD))[:, None] & (new != PAD)
    first_old, first_new = old[:, 0], new[:, 0]
    rates = parts.error_counts.missing[first_new], parts.error_counts.extra[first_old]
    sounds = parts.sounds[np.column_stack([first_old, typed.neighbours(1)])]
    return np.column_stack(
        [
            log_probs.clip(_FLOOR) * substituted,
            (kinds * substituted)[:, :1] >> np.arange(len(KINDS)) & 1,
            rates[0] * (edits.kinds == Kind.MISSING),
            rates[1] * (edits.inserted == 0),
            (sounds[:, 1:] == sounds[:, :1]).any(1),
        ]
    )


def _bigram_gains(parts: Parts, windows: Windows) -> np.ndarray:
    """How firmly each end of the span is bound to the text beside it."""
    ends = [np.full(len(windows.rows), windows.reach), windows.reach + windows.lengths]
    at = np.column_stack(ends)
    return parts.ngrams.bigram_gains(*(np.take_along_axis(windows.rows, at - i, 1) for i in (1, 0)))


def edit_features(parts: Parts, first: FirstPass, edits: Edits) -> np.ndarray:
    """A row for each edit. The first feature is the log-odds that it was proposed with."""
    tokens, bounds = first.tokens, first.bounds
    typed, edited = (
        view(tokens, bounds, edits, LONGEST_WORD - 1) for view in (as_typed, as_edited)
    )
    gains = ngram_gains(parts.ngrams, tokens, bounds, edits)
    words_before, words_after = map(parts.lexicon.features, (typed, edited))
    loses_term, outside_terms = words_after[:, 1] < words_before[:, 1], words_before[:, -2] < 3
    old, new, sides = typed.span()[:, 0], edits.tokens[:, 0], typed.neighbours(1)
    signals = [as_typed(s, bounds, edits, 2) for s in (first.surprisal, first.uncertainty)]
    start, end = passage_around(bounds, edits.starts)
    passages = bounds.searchsorted(edits.starts, side="right") - 1
    is_han, function_words = parts.is_han[tokens], parts.vocabulary.encode(_FUNCTION_WORDS)
    han, surprisal = (
        np.add.reduceat(v, bounds[:-1])[passages] for v in (1 * is_han, first.surprisal)
    )
    columns = [
        edits.log_odds,
        loses_term & outside_terms,
        edits.kinds[:, None] == np.arange(len(Kind)),
        typed.lengths,
        gains,
        gains.sum(1),
        _bigram_gains(parts, typed),
        _bigram_gains(parts, edited),
        words_after[:, :2] - words_before[:, :2],
        words_before[:, 2:],
        words_after[:, 2:],
        _channel(parts, typed, edits),
        np.log1p(parts.error_counts.contexts.get(context_hashes(tokens, bounds, edits))),
        *(signal.neighbours(2) for signal in signals),
        *(signal.span().sum(1) for signal in signals),
        surprisal / np.maximum(han, 1),
        np.log(end - start),
        parts.ngrams.unigrams[np.column_stack([old, new, sides])].clip(-14),
        parts.is_han[sides],
        np.isin(sides, (START, END)),
        old[:, None] == function_words,
        new[:, None] == function_words,
    ]
    return with_margins(np.column_stack(columns), edits, edits.log_odds)


def with_margins(features: np.ndarray, edits: Edits, scores: np.ndarray) -> np.ndarray:
    """Adds how far each edit's score is above that of the best other edit that touches it."""
    best = np.full(len(scores), -8.0)
    order = np.argsort(edits.starts, kind="stable")
    for distance in range(1, len(order)):
        left, right = order[:-distance], order[distance:]
        if not (touching := edits.starts[right] <= edits.ends[left]).any():
            break
        left, right = left[touching], right[touching]
        np.maximum.at(best, left, scores[right])
        np.maximum.at(best, right, scores[left])
    return np.column_stack([features, best, scores - best]).astype(np.float32)
