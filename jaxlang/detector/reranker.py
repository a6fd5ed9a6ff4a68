"""Weighing all that is known of a word into one opinion of its language.

A fixed formula gives a first opinion, and a small network corrects it. That network reads every
language's clues with the same weights, so it also serves languages that it was not tuned on.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxlang.detector.features import Clues
from jaxlang.detector.lexicon import NAT
from jaxlang.models.inference import in_batches
from jaxlang.training.rerankers import fit_reranker
from jaxlang.weights import under

_PREFIX = "judge."
_BATCH = 256
_HIDDEN, _STEPS, _FITTING_BATCH = 32, 3_000, 512
_FLOOR = -15.0  # Log-probabilities below this all say the same.
_UNTUNED = 1e-4  # Words this frequent would teach only the tuning text's subject.
_COMMON = 5e-4  # From about this frequency the lists are precise, and alone decide.
# Some words in any labelled text are in another language, and must not steer the fit.
_MISLABELLED = 1e-3

Weights = dict[str, Array]


def _among_possible(scores: Array, clues: Clues) -> Array:
    return jax.nn.log_softmax(jnp.where(clues.possible, scores, -1e4))


def _commonness(clues: Clues, halfway: float) -> Array:
    highest = clues.frequency.max(1, keepdims=True)
    return highest / (highest + halfway)


def _first_opinion(clues: Clues, network: Array, short_list: Array) -> Array:
    listed = jnp.maximum(clues.in_dictionary, 0.5 * clues.on_web)
    # A list that lacks a word says only that it is rare; the other sources say how rare.
    unlisted = -18.2 + 0.8 * short_list + 0.8 * network + 2.6 * listed
    usage = jnp.log(clues.frequency + jnp.exp(jnp.maximum(unlisted, -80)))
    common = _commonness(clues, _COMMON)
    blend = (1 - common) * (0.62 * usage + 0.1 * network + 0.9 * listed) + common * 1.1 * usage
    return _among_possible(blend, clues)


def _features(clues: Clues, network: Array, first: Array, traits: Array) -> Array:
    """Each is scaled to about one."""

    def rarity(frequency: Array) -> Array:
        return jnp.where(frequency > 0, jnp.log(frequency + 1e-12) / 5 + 4, 0)

    length = jnp.maximum(clues.length, 1)[:, None]
    shares = clues.part_lengths.astype(jnp.float32) / length
    parts = jnp.maximum(clues.part_penalties.astype(jnp.float32) / -NAT, _FLOOR) / 5
    parts *= (shares > 0).astype(jnp.float32)[..., None]
    is_english = traits[None, :, 1]
    columns = [
        jnp.maximum(first, _FLOOR) / 5,
        jnp.maximum(network, _FLOOR) / 5,
        rarity(clues.frequency),
        rarity(clues.frequency.max(1, keepdims=True)),
        clues.in_dictionary,
        clues.on_web,
        *(jnp.sign(source) for source in (clues.frequency, clues.in_dictionary, clues.on_web)),
        (clues.in_dictionary * is_english).sum(1, keepdims=True),  # It may be a loan.
        jnp.log(length) - 2,
        *parts.swapaxes(0, 1),
        *(parts * shares[..., None]).swapaxes(0, 1),
        *shares.T[..., None],
        *traits.T[:, None],
    ]
    return jnp.stack(jnp.broadcast_arrays(*columns), axis=-1)


def _read(traits: Array, clues: Clues) -> tuple[Array, Array]:
    network = _among_possible(clues.logits, clues)
    first = _first_opinion(clues, network, traits[None, :, 0])
    return first, _features(clues, network, first, traits)


def _opinion(weights: Weights, clues: Clues) -> Float[Array, "words languages"]:
    first, features = _read(weights["traits"], clues)
    if "output" not in weights:
        return first
    own = jax.nn.relu(features @ weights["input"] + weights["input_bias"][None, None])
    rivals = (jnp.exp(first)[..., None] * own).sum(1) @ weights["rivals"] + weights["bias"][None]
    hidden = jax.nn.relu(own @ weights["own"] + rivals[:, None])
    correction = (1 - _commonness(clues, _UNTUNED)) * (hidden @ weights["output"])
    return _among_possible(first + correction, clues)


_compiled_opinion = jax.jit(_opinion)


class Judge:
    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = jax.device_put(weights)

    @classmethod
    def untuned(cls, languages: Sequence[str], short_list: np.ndarray) -> "Judge":
        """It has only a first opinion. More traits would let tuning tell the languages apart."""
        is_english = np.array(languages) == "en"
        return cls({"traits": np.stack([short_list, is_english], 1, dtype=np.float32)})

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Judge":
        return cls(under(_PREFIX, arrays))

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {_PREFIX + name: np.asarray(array) for name, array in self.weights.items()}

    def opinion(self, clues: Clues) -> np.ndarray:
        """Log-probabilities. Every call runs one shape, so a word's company changes nothing."""
        return in_batches(
            lambda *batch: _compiled_opinion(self.weights, Clues(*batch)), *clues, size=_BATCH
        )

    def tuned(self, clues: Clues, labels: np.ndarray, weights: np.ndarray) -> "Judge":
        """Fitted by maximum likelihood, with each word drawn in proportion to its weight."""
        rng, traits = np.random.default_rng(0), self.weights["traits"]
        # A language with no example would be learned as one that never occurs.
        tuned = np.bincount(labels, minlength=len(traits)) > 0
        clues = clues._replace(possible=clues.possible & tuned)
        inputs = jax.eval_shape(_read, traits, clues)[1].shape[-1]
        sizes = {"input": inputs, "own": _HIDDEN, "rivals": _HIDDEN}
        start = {name: rng.normal(size=(n, _HIDDEN)) / n**0.5 for name, n in sizes.items()}
        start |= dict.fromkeys(("input_bias", "bias", "output"), np.zeros(_HIDDEN))
        drawn = rng.choice(len(labels), (_STEPS, _FITTING_BATCH), p=weights / weights.sum())

        def loss(weights: Weights, clues: Clues, labels: Array) -> Array:
            opinion = _opinion({"traits": traits, **weights}, clues)
            own = jnp.take_along_axis(opinion, labels[:, None], 1)
            return -jnp.log(jnp.exp(own) + _MISLABELLED).mean()

        fitted = fit_reranker(loss, start, (clues, labels), drawn, rate=1e-2, decay=0.02)
        return Judge({"traits": traits, **fitted})
