import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxlang.ops.random import chance, dropout, fold_in, split

KEY, SHAPE = jax.random.key(0), (64, 22, 128)
NOISE = 4.5 / np.sqrt(np.prod(SHAPE))  # That many standard errors of a correlation.


def correlation(a, b):
    return abs(np.corrcoef(np.ravel(a), np.ravel(b))[0, 1])


@pytest.mark.parametrize("rate", [0.0, 0.05, 0.3, 0.9])
def test_the_rate_is_as_asked(rate):
    assert abs(np.mean(np.asarray(chance(KEY, rate, SHAPE))) - rate) <= NOISE * np.sqrt(
        rate * (1 - rate)
    )


def test_masks_are_independent_across_seeds_steps_and_layers():
    steps = [fold_in(jax.random.key(seed), step) for seed in range(2) for step in range(3)]
    keys = [*steps, *(key for step in steps for key in split(step, 3))]
    masks = [np.asarray(chance(key, 0.3, SHAPE)) for key in keys]
    assert max(correlation(a, b) for a, b in itertools.combinations(masks, 2)) < NOISE


@pytest.mark.parametrize("axis", range(3))
def test_neighbours_and_shards_are_independent(axis):
    """Devices hold slices of one batch, so independence along it is independence across them."""
    mask = np.asarray(chance(KEY, 0.3, SHAPE))
    for distance in (1, 2, 8, 16):
        assert correlation(mask, np.roll(mask, distance, axis)) < NOISE


def test_rows_keep_a_binomial_number_of_elements():
    kept = np.asarray(chance(KEY, 0.3, (4096, 256))).sum(1)
    assert kept.var() == pytest.approx(256 * 0.3 * 0.7, rel=0.1)


def test_a_larger_array_extends_the_mask():
    small, large = dropout(jnp.ones((3, 5, 8)), 0.5, KEY), dropout(jnp.ones((4, 9, 8)), 0.5, KEY)
    np.testing.assert_array_equal(small, large[:3, :5])


def test_raw_and_other_kinds_of_key_work():
    for key in (jax.random.PRNGKey(0), jax.random.key(0, impl="rbg")):
        first, second = (np.asarray(chance(k, 0.5, SHAPE)) for k in split(key, 2))
        assert correlation(first, second) < NOISE
