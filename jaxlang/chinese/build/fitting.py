"""Fitting the rerankers, on text that the model's other parts have not read."""

import logging
import random
from collections.abc import Callable, Sequence
from itertools import batched
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
import optax

from jaxlang.chinese.build.corrections import Correction
from jaxlang.chinese.build.labels import is_right, true_edits
from jaxlang.chinese.cascade import large_features, small_features
from jaxlang.chinese.edits import Edits, Kind
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.typo_candidates import FirstPass, first_pass
from jaxlang.chinese.typo_reranker import ALL_EDITS, SUBSTITUTIONS, WITH_BERT, forward, has_reranker
from jaxlang.data.corpus.windows import encode_passages
from jaxlang.progress import report_progress
from jaxlang.training.rerankers import fit_reranker

logger = logging.getLogger(__name__)

_HIDDEN, _STEPS, _BATCH = 64, 4_000, 512
# High, since real typos are few and a reranker would learn them by heart. BERT reads fewer still.
_DECAYS = {SUBSTITUTIONS: 1.0, ALL_EDITS: 1.0, WITH_BERT: 8.0}
_MIN_TYPOS, _ROWS = 50, 256
_BERT_ROWS = 384  # Of each fold, and of the synthetic rows. BERT takes far longer than all else.


class Labelled(NamedTuple):
    """Some wrong texts as `parts` first read them, and the edits that they need."""

    parts: Parts
    first: FirstPass
    truth: Edits


class Examples(NamedTuple):
    """A row holds the features of a few candidates, and which of them is right, if any."""

    features: np.ndarray
    right: np.ndarray


def read_rows(parts: Parts, rows: Sequence[Correction]) -> list[Labelled]:
    """The network's pass over the wrong texts, which every reranker needs."""
    found = []
    for number, some in enumerate(batched(rows, _ROWS), 1):
        tokens, bounds = encode_passages([row.wrong for row in some], parts.vocabulary)
        if first := first_pass(parts, tokens, bounds):
            found.append(Labelled(parts, first, true_edits(parts, some, bounds)))
        report_progress("Reading typos", min(number * _ROWS, len(rows)), len(rows))
    return found


def train(
    prefix: str, examples: list[Examples], seed: int, base: int | None = None
) -> dict[str, np.ndarray]:
    """A reranker's arrays, or none if the examples hold too few typos to learn from.

    It learns a correction to the feature numbered `base`, and keeps to that where typos are scarce.
    """
    if sum(np.count_nonzero(some.right) for some in examples) < _MIN_TYPOS:
        return {}
    features = np.concatenate([some.features for some in examples])
    labels = np.pad(np.concatenate([some.right for some in examples]), ((0, 0), (1, 0))).argmax(1)
    rng = np.random.default_rng(seed)
    fixed = {"mean": features.mean((0, 1)), "scale": features.std((0, 1)) + 0.01}
    if base is not None:
        fixed["skip"] = np.eye(features.shape[-1], dtype=np.float32)[base]
    weights: dict[str, Any] = {}
    for layer, shape in enumerate([(features.shape[-1], _HIDDEN), (_HIDDEN,) * 2, (_HIDDEN, 1)], 1):
        weights[f"kernel{layer}"] = rng.normal(0, shape[0] ** -0.5, shape).astype(np.float32)
        weights[f"bias{layer}"] = np.zeros(shape[1], np.float32)

    def loss(weights: Any, features: Any, labels: Any) -> Any:
        logits = jnp.pad(forward(weights | fixed, features), ((0, 0), (1, 0)))
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    steps = min(_STEPS, 200 + len(labels) // 20)
    drawn = (rng.random((steps, _BATCH)) * len(labels)).astype(int)
    weights = fit_reranker(
        loss, weights, (features, labels), drawn, rate=3e-3, decay=_DECAYS[prefix]
    )
    return {prefix + name: array for name, array in (weights | fixed).items()}


def substitution_examples(text: Labelled) -> Examples:
    candidates = text.first.candidates
    starts = np.repeat(text.first.positions, candidates.shape[1])
    right = is_right(Edits.of(Kind.CHARACTER, starts, 1, candidates.ravel()), text.truth)
    return Examples(text.first.features, right.reshape(candidates.shape))


def edit_examples(
    texts: list[Labelled], propose: Callable[[Parts, FirstPass], tuple[Edits, np.ndarray]]
) -> list[Examples]:
    found = []
    for number, text in enumerate(texts, 1):
        edits, features = propose(text.parts, text.first)
        found.append(Examples(features[:, None], is_right(edits, text.truth)[:, None]))
        report_progress("Scoring edits", number, len(texts))
    return found


def bert_sample(rows: list[Correction], seed: int) -> list[Correction]:
    """Some of the rows, with each sentence in only the first of its forms."""
    distinct = list({row.right: row for row in reversed(rows)}.values())
    return random.Random(seed).sample(distinct, len(distinct))[:_BERT_ROWS]


def fit_rerankers(
    parts: Parts,
    real: list[tuple[Parts, list[Correction]]],
    synthetic: list[Correction],
    seed: int,
) -> None:
    """Add each reranker to `parts.arrays`. Each group of `real` rows has its own parts."""
    groups = [*real, (parts, synthetic)]
    texts = [text for group in groups for text in read_rows(*group)]
    parts.arrays |= train(SUBSTITUTIONS, list(map(substitution_examples, texts)), seed)
    parts.arrays |= train(ALL_EDITS, edit_examples(texts, small_features), seed)
    if not has_reranker(parts.arrays, ALL_EDITS):
        logger.warning("There are too few typos to fit a reranker on")
    elif parts.has_bert:
        groups = [(own, bert_sample(rows, seed)) for own, rows in groups]
        texts = [text for group in groups for text in read_rows(*group)]
        small = len(parts.arrays[f"{ALL_EDITS}mean"])  # Its log-odds follow its features.
        parts.arrays |= train(WITH_BERT, edit_examples(texts, large_features), seed, base=small)
