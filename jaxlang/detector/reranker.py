"""Combining a word's features into log-probabilities of its language.

A fixed formula gives base log-probabilities, and a small MLP corrects them. The MLP reads every
language's features with the same weights, so it also serves languages that it was not tuned on.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxlang.detector.features import Features
from jaxlang.detector.lexicon import NAT
from jaxlang.models.inference import in_batches
from jaxlang.training.rerankers import fit_reranker
from jaxlang.weights import under

_PREFIX = "judge."  # Of the arrays in a model file.
_BATCH = 256
_HIDDEN, _STEPS, _FITTING_BATCH = 32, 3_000, 512
_FLOOR = -15.0  # Log-probabilities below this all say the same.
_UNTUNED = 1e-4  # Words this frequent would teach only the tuning text's subject.
_COMMON = 5e-4  # From about this frequency the lists are precise, and alone decide.
# Some words in any labelled text are in another language, and must not steer the fit.
_MISLABELLED = 1e-3

Weights = dict[str, Array]


def _masked_log_softmax(scores: Array, features: Features) -> Array:
    return jax.nn.log_softmax(jnp.where(features.possible, scores, -1e4))


def _commonness(features: Features, halfway: float) -> Array:
    highest = features.frequency.max(1, keepdims=True)
    return highest / (highest + halfway)


def _base_log_probs(features: Features, network: Array, short_list: Array) -> Array:
    listed = jnp.maximum(features.in_dictionary, 0.5 * features.on_web)
    # A list that lacks a word says only that it is rare; the other sources say how rare.
    unlisted = -18.2 + 0.8 * short_list + 0.8 * network + 2.6 * listed
    log_frequency = jnp.log(features.frequency + jnp.exp(jnp.maximum(unlisted, -80)))
    common = _commonness(features, _COMMON)
    blend = (1 - common) * (
        0.62 * log_frequency + 0.1 * network + 0.9 * listed
    ) + common * 1.1 * log_frequency
    return _masked_log_softmax(blend, features)


def _mlp_inputs(features: Features, network: Array, base: Array, traits: Array) -> Array:
    """[words, languages, inputs], each scaled to about one."""

    def rarity(frequency: Array) -> Array:
        return jnp.where(frequency > 0, jnp.log(frequency + 1e-12) / 5 + 4, 0)

    length = jnp.maximum(features.length, 1)[:, None]
    shares = features.part_lengths.astype(jnp.float32) / length
    parts = jnp.maximum(features.part_penalties.astype(jnp.float32) / -NAT, _FLOOR) / 5
    parts *= (shares > 0).astype(jnp.float32)[..., None]
    is_english = traits[None, :, 1]
    columns = [
        jnp.maximum(base, _FLOOR) / 5,
        jnp.maximum(network, _FLOOR) / 5,
        rarity(features.frequency),
        rarity(features.frequency.max(1, keepdims=True)),
        features.in_dictionary,
        features.on_web,
        *(
            jnp.sign(source)
            for source in (features.frequency, features.in_dictionary, features.on_web)
        ),
        (features.in_dictionary * is_english).sum(1, keepdims=True),  # It may be a loan.
        jnp.log(length) - 2,
        *parts.swapaxes(0, 1),
        *(parts * shares[..., None]).swapaxes(0, 1),
        *shares.T[..., None],
        *traits.T[:, None],
    ]
    return jnp.stack(jnp.broadcast_arrays(*columns), axis=-1)


def _base_and_inputs(traits: Array, features: Features) -> tuple[Array, Array]:
    network = _masked_log_softmax(features.logits, features)
    base = _base_log_probs(features, network, traits[None, :, 0])
    return base, _mlp_inputs(features, network, base, traits)


def _log_probs(weights: Weights, features: Features) -> Float[Array, "words languages"]:
    base, inputs = _base_and_inputs(weights["traits"], features)
    if "output" not in weights:
        return base
    own = jax.nn.relu(inputs @ weights["input"] + weights["input_bias"][None, None])
    pooled = (jnp.exp(base)[..., None] * own).sum(1) @ weights["rivals"] + weights["bias"][None]
    hidden = jax.nn.relu(own @ weights["own"] + pooled[:, None])
    correction = (1 - _commonness(features, _UNTUNED)) * (hidden @ weights["output"])
    return _masked_log_softmax(base + correction, features)


_compiled_log_probs = jax.jit(_log_probs)


class Reranker:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = jax.device_put(weights)

    @classmethod
    def untuned(cls, languages: Sequence[str], short_list: np.ndarray) -> "Reranker":
        """The fixed formula alone. More traits would let tuning tell the languages apart."""
        is_english = np.array(languages) == "en"
        return cls({"traits": np.stack([short_list, is_english], 1, dtype=np.float32)})

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Reranker":
        return cls(under(_PREFIX, arrays))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {_PREFIX + name: np.asarray(array) for name, array in self.weights.items()}

    def log_probs(self, features: Features) -> np.ndarray:
        """[words, languages]. Every call runs one shape, which makes it batch invariant."""
        return in_batches(
            lambda *batch: _compiled_log_probs(self.weights, Features(*batch)),
            *features,
            size=_BATCH,
        )

    def tuned(self, features: Features, labels: np.ndarray, weights: np.ndarray) -> "Reranker":
        """Fitted by maximum likelihood, with each word drawn in proportion to its weight."""
        rng, traits = np.random.default_rng(0), self.weights["traits"]
        # A language with no example would be learned as one that never occurs.
        tuned = np.bincount(labels, minlength=len(traits)) > 0
        features = features._replace(possible=features.possible & tuned)
        inputs = jax.eval_shape(_base_and_inputs, traits, features)[1].shape[-1]
        sizes = {"input": inputs, "own": _HIDDEN, "rivals": _HIDDEN}
        start = {name: rng.normal(size=(n, _HIDDEN)) / n**0.5 for name, n in sizes.items()}
        start |= dict.fromkeys(("input_bias", "bias", "output"), np.zeros(_HIDDEN))
        drawn = rng.choice(len(labels), (_STEPS, _FITTING_BATCH), p=weights / weights.sum())

        def loss(weights: Weights, features: Features, labels: Array) -> Array:
            predicted = _log_probs({"traits": traits, **weights}, features)
            own = jnp.take_along_axis(predicted, labels[:, None], 1)
            return -jnp.log(jnp.exp(own) + _MISLABELLED).mean()

        fitted = fit_reranker(loss, start, (features, labels), drawn, rate=1e-2, decay=0.02)
        return Reranker({"traits": traits, **fitted})
