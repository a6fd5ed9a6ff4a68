"""Combining all that is known of a listed word into log-probabilities of its language.

A formula gives base log-probabilities, and a small MLP corrects those of the likeliest languages.
Both read every language with the same weights, so they also serve those that tuning lacks.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxlang.models.inference import in_batches
from jaxlang.training.rerankers import fit_reranker

_CANDIDATES, _HIDDEN, _BATCH = 12, 48, 512
_EPOCHS = 10
_FLOOR = -15.0  # Log-probabilities below this all say the same.
_UNTUNED = 2e-4  # Words this frequent would teach only the tuning text's subject.
_COMMON = 5e-4  # From about this frequency the lists are precise, and alone decide.
MISLABELLED = 1e-3  # Some words in any labelled text are foreign, and must not steer the fit.
# The formula's coefficients before tuning.
_FORMULA = {
    "network": 0.4,
    "ngrams": 0.5,
    "unlisted": -1.5,
    "unlisted_rarest": 1.2,
    "unlisted_spelling": 0.8,
    "unlisted_listed": 2.0,
    "frequency": 0.62,
    "spelling": 0.1,
    "listed": 0.9,
}

Weights = dict[str, Any]


class Features(NamedTuple):
    """Each has a row for each word. All but the last two have a column for each language."""

    possible: Any
    network: Any  # This and the next are logits.
    ngrams: Any
    frequency: Any
    in_dictionary: Any  # This and the next are from 0 to 1: how closely an entry matches.
    on_web: Any
    script: Any
    length: Any


def _log_softmax(scores: Array, features: Features) -> Array:
    return jax.nn.log_softmax(jnp.where(features.possible, scores, -1e4))


def _commonness(features: Features, halfway: float) -> Array:
    highest = features.frequency.max(1, keepdims=True)
    return highest / (highest + halfway)


def _base_log_probs(weights: Weights, traits: Array, features: Features) -> Array:
    c = {name: start + weights.get(name, 0.0) for name, start in _FORMULA.items()}
    spelling = _log_softmax(
        c["network"] * features.network + c["ngrams"] * features.ngrams, features
    )
    listed = jnp.maximum(features.in_dictionary, 0.5 * features.on_web)
    # A list that lacks a word says only that it is rare; the other sources say how rare.
    unlisted = c["unlisted"] - 15 + c["unlisted_rarest"] * traits[..., 1][features.script]
    unlisted += c["unlisted_spelling"] * spelling + c["unlisted_listed"] * listed
    log_frequency = jnp.log(features.frequency + jnp.exp(jnp.maximum(unlisted, -80)))
    rare = c["frequency"] * log_frequency + c["spelling"] * spelling + c["listed"] * listed
    common = _commonness(features, _COMMON)
    return _log_softmax((1 - common) * rare + common * log_frequency, features)


def _mlp_inputs(traits: Array, features: Features, base: Array, columns: Array) -> Array:
    """[word, candidate, input], each scaled to about one."""

    def pick(values: Array) -> Array:
        return jnp.take_along_axis(values, columns, 1)

    def rarity(frequency: Array) -> Array:
        return jnp.where(frequency > 0, jnp.log(frequency + 1e-12) / 5 + 4, 0)

    is_english = traits[..., 4][features.script]
    lists = features.frequency, features.in_dictionary, features.on_web
    log_probs = (
        base,
        _log_softmax(features.network, features),
        _log_softmax(features.ngrams, features),
    )
    inputs = [
        *(jnp.maximum(pick(values), _FLOOR) / 5 for values in log_probs),
        rarity(pick(features.frequency)),
        rarity(features.frequency.max(1, keepdims=True)),
        *(pick(values) for values in lists[1:]),
        *(jnp.sign(pick(values)) for values in lists),
        *(jnp.log1p(jnp.sign(values).sum(1, keepdims=True)) for values in lists),
        # It may be a loan.
        (features.in_dictionary * is_english).sum(1, keepdims=True),
        rarity((features.frequency * is_english).sum(1, keepdims=True)),
        jnp.log(features.length)[:, None] - 2,
    ]
    own_traits = traits[features.script[:, None], columns, :5]
    return jnp.concatenate([jnp.stack(jnp.broadcast_arrays(*inputs), axis=-1), own_traits], -1)


@jax.jit
def _log_probs(weights: Weights, traits: Array, features: Features) -> Float[Array, "word column"]:
    base = _base_log_probs(weights, traits, features)
    if "output" not in weights:
        return base
    columns = jax.lax.top_k(jax.lax.stop_gradient(base), min(_CANDIDATES, base.shape[1]))[1]
    inputs = _mlp_inputs(traits, features, base, columns)
    own = jax.nn.relu(inputs @ weights["input"] + weights["input_bias"][None, None])
    probs = jnp.exp(jnp.take_along_axis(base, columns, 1))
    pooled = (probs[..., None] * own).sum(1) @ weights["others"] + weights["bias"][None]
    hidden = jax.nn.relu(own @ weights["own"] + pooled[:, None])
    corrections = (1 - _commonness(features, _UNTUNED)) * (hidden @ weights["output"])
    # The other languages move with the last candidate.
    rows = jnp.arange(len(base))[:, None]
    return _log_softmax(base.at[rows, columns].add(corrections - corrections[:, -1:]), features)


class Reranker(NamedTuple):
    """With no `weights`, it is the formula as it stands."""

    traits: np.ndarray
    weights: Weights

    def log_probs(self, features: Features) -> np.ndarray:
        weights, traits = jax.device_put((self.weights, self.traits))
        return in_batches(
            lambda *batch: _log_probs(weights, traits, Features(*batch)), *features, size=_BATCH
        )

    def tuned(self, features: Features, columns: np.ndarray, weights: np.ndarray) -> "Reranker":
        """Fitted by maximum likelihood, with each word drawn in proportion to its weight."""
        rng, traits = np.random.default_rng(0), jnp.asarray(self.traits)
        sizes = {"input": 21, "own": _HIDDEN, "others": _HIDDEN}
        start = {name: rng.normal(size=(n, _HIDDEN)) / n**0.5 for name, n in sizes.items()}
        start |= dict.fromkeys(("input_bias", "bias", "output"), np.zeros(_HIDDEN))
        start |= dict.fromkeys(_FORMULA, np.zeros(()))
        steps = 20 + _EPOCHS * len(columns) // _BATCH
        drawn = rng.choice(len(columns), (steps, _BATCH), p=weights / weights.sum())

        def loss(weights: Weights, features: Features, columns: Array) -> Array:
            both = _log_probs(weights, traits, features), _base_log_probs(weights, traits, features)
            full, base = (jnp.take_along_axis(log_probs, columns[:, None], 1) for log_probs in both)
            # The formula must stand alone, since it ranks all but the candidates.
            return -(
                jnp.log(jnp.exp(full) + MISLABELLED) + 0.3 * jnp.log(jnp.exp(base) + MISLABELLED)
            ).mean()

        fitted = fit_reranker(loss, start, (features, columns), drawn, rate=6e-3, decay=0.03)
        return Reranker(self.traits, fitted)
