"""A format 1 file's log-probabilities for the words that its lexicons lack.

A formula gives base log-probabilities, and an MLP, if the file has one, corrects them.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from jaxlang.detector.format_1.features import Features
from jaxlang.detector.lexicon import NAT
from jaxlang.models.inference import in_batches
from jaxlang.weights import under

_BATCH = 256
_FLOOR = -15.0
_LIST_INPUTS = 8  # These tell of the lists that hold a word, and so are zero.


def _log_softmax(scores: Array, features: Features) -> Array:
    return jax.nn.log_softmax(jnp.where(features.possible, scores, -1e4))


def _mlp_inputs(features: Features, network: Array, base: Array, traits: Array) -> Array:
    length = jnp.maximum(features.length, 1)[:, None]
    shares = features.part_lengths.astype(jnp.float32) / length
    parts = jnp.maximum(features.part_penalties.astype(jnp.float32) / -NAT, _FLOOR) / 5
    parts *= (shares > 0).astype(jnp.float32)[..., None]
    columns = [
        jnp.maximum(base, _FLOOR) / 5,
        jnp.maximum(network, _FLOOR) / 5,
        *[jnp.zeros_like(base)] * _LIST_INPUTS,
        jnp.log(length) - 2,
        *parts.swapaxes(0, 1),
        *(parts * shares[..., None]).swapaxes(0, 1),
        *shares.T[..., None],
        *traits.T[:, None],
    ]
    return jnp.stack(jnp.broadcast_arrays(*columns), axis=-1)


@jax.jit
def _log_probs(weights: dict[str, Array], features: Features) -> Float[Array, "words languages"]:
    traits, network = weights["traits"], _log_softmax(features.logits, features)
    log_frequency = jnp.maximum(-18.2 + 0.8 * traits[None, :, 0] + 0.8 * network, -80)
    base = _log_softmax(0.62 * log_frequency + 0.1 * network, features)
    if "output" not in weights:
        return base
    inputs = _mlp_inputs(features, network, base, traits)
    own = jax.nn.relu(inputs @ weights["input"] + weights["input_bias"][None, None])
    pooled = (jnp.exp(base)[..., None] * own).sum(1) @ weights["rivals"] + weights["bias"][None]
    hidden = jax.nn.relu(own @ weights["own"] + pooled[:, None])
    return _log_softmax(base + hidden @ weights["output"], features)


def log_probs(arrays: dict[str, np.ndarray], features: Features) -> np.ndarray:
    """[word, language], by the reranker in a model file's `arrays`."""
    weights = jax.device_put(under("judge.", arrays))
    return in_batches(lambda *batch: _log_probs(weights, Features(*batch)), *features, size=_BATCH)
