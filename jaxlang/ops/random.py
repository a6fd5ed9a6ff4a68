"""Dropout from an integer hash of the key and each element's coordinates.

Threefry costs more than the layers that it thins. A hash fuses into its consumer, and because
it reads coordinates rather than a flat index, more padding never moves the mask of a real token.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, UInt32

_GOLDEN = np.uint32(0x9E3779B9)


def _mix(bits: UInt32[Array, "..."]) -> UInt32[Array, "..."]:
    """A bijection in which each input bit flips half the output bits (Wellons' lowbias32)."""
    bits = (bits ^ (bits >> 16)) * np.uint32(0x7FEB352D)
    bits = (bits ^ (bits >> 15)) * np.uint32(0x846CA68B)
    return bits ^ (bits >> 16)


def _absorb(seed: UInt32[Array, "..."], number: Array | int) -> UInt32[Array, "..."]:
    return _mix(seed ^ ((jnp.asarray(number).astype(jnp.uint32) + 1) * _GOLDEN))


def fold_in(key: PRNGKeyArray, number: Array | int) -> PRNGKeyArray:
    """Like `jax.random.fold_in`, at the price of a few integer operations."""
    words = jax.random.key_data(key)
    lanes = jnp.arange(words.size, dtype=jnp.uint32)
    folded = _absorb(_mix(words) + jnp.roll(words, 1) + lanes, number)
    return jax.random.wrap_key_data(folded, impl=jax.random.key_impl(key))


def split(key: PRNGKeyArray | None, count: int) -> list[PRNGKeyArray | None]:
    """Independent keys. `None`, which stands for prediction, gives `None`s."""
    return [None if key is None else fold_in(key, index) for index in range(count)]


def row_seeds(key: PRNGKeyArray, shape: tuple[int, ...]) -> UInt32[Array, "..."]:
    """One seed for each coordinate of `shape`."""
    words = jax.random.key_data(key)
    seeds = _mix(words[0]) ^ words[-1]
    for size in shape:
        seeds = _absorb(seeds[..., None], jnp.arange(size))
    return seeds


def survives(seeds: UInt32[Array, "..."], columns: Array, rate: float) -> Bool[Array, "..."]:
    return _absorb(seeds, columns) >= np.uint32(rate * 2**32)


def keep_mask(seeds: UInt32[Array, "*rows"], width: int, rate: float) -> Bool[Array, "*rows width"]:
    """Which of each row's `width` elements survive."""
    return survives(seeds[..., None], jnp.arange(width), rate)


def chance(key: PRNGKeyArray, rate: float, shape: tuple[int, ...]) -> Bool[Array, "..."]:
    """True with probability `rate`."""
    return ~keep_mask(row_seeds(key, shape[:-1]), shape[-1], rate)


def dropout(x: Float[Array, "..."], rate: float, key: PRNGKeyArray | None) -> Float[Array, "..."]:
    """Zero a share `rate` of `x` and scale the rest. Without a key, return `x`.

    >>> thinned = dropout(jnp.ones(100_000), 0.25, jax.random.key(0))
    >>> round(float((thinned == 0).mean()), 2), round(float(thinned.mean()), 1)
    (0.25, 1.0)
    """
    if key is None or rate == 0:
        return x
    return jnp.where(chance(key, rate, x.shape), 0, x * (1 / (1 - rate)))
