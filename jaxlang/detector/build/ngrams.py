"""Training the n-gram model, and rounding it to whole numbers."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array
from scipy.sparse import csr_array

from jaxlang.config import Config
from jaxlang.detector.build.datasets import spelling_examples
from jaxlang.detector.build.noise import noise
from jaxlang.detector.build.word_stats import WordStats
from jaxlang.detector.ngrams import MOST_ACTIVATION, PREFIX, WIDTH, length_scale, ngram_buckets
from jaxlang.detector.packing import deflate
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import tokenise
from jaxlang.progress import report_progress

_HIDDEN = 192
_MOST_BUCKETS = 1 << 18
_DROPOUT = 0.2  # Of n-grams, which keeps the model from memorising short word lists.
_NOISE_SHARE = 0.03
_RATE, _DECAY, _SQUARE_DECAY = 1.5e-2, 0.05, 0.99
_TABLE_LEVELS = 2.5  # Rounding steps in one standard deviation of the table.
_MOST_ACTIVE = 24.0  # What `MOST_ACTIVATION` stands for.

Weights = dict[str, Any]


def _batches(
    stats: WordStats, buckets: int, size: int, steps: int, seed: int
) -> Iterator[tuple[csr_array, np.ndarray, np.ndarray]]:
    """The words' n-grams as [word, bucket], their scripts and their columns."""
    rng, examples = np.random.default_rng(seed), spelling_examples(stats)
    totals = examples.weights.cumsum()
    noisy = max(int(_NOISE_SHARE * size), 1)

    def draw(count: int) -> np.ndarray:
        return totals.searchsorted(np.sort(rng.random(count)) * totals[-1])

    plain = stats.words[examples.rows[draw(min(noisy * steps, 400_000))]].tolist()
    noises = tokenise(noise(plain, seed), skip_markup=False)
    for _ in range(steps):
        drawn, others = draw(size - noisy), rng.integers(len(noises.words), size=noisy)
        rows = examples.rows[drawn]
        parts = stats.words[rows].compact(), noises.words[others].compact()
        lengths = np.concatenate([part.lengths for part in parts])
        words = Strings.end_to_end(np.concatenate([part.points for part in parts]), lengths)
        grid = np.ascontiguousarray(ngram_buckets(words, buckets).T)
        (cells,) = (grid.ravel() != 0).nonzero()
        cells = cells[rng.random(len(cells), np.float32) >= _DROPOUT]
        firsts = cells.searchsorted(np.arange(size + 1) * grid.shape[1])
        scales = (length_scale(lengths) / (1 - _DROPOUT)).repeat(np.diff(firsts))
        yield (
            csr_array((scales, grid.take(cells).view(np.int32), firsts), (size, buckets)),
            np.r_[stats.scripts[rows], noises.scripts[others]].astype(np.int32),
            np.r_[examples.columns[drawn], [stats.columns.shape[1]] * noisy].astype(np.int32),
        )


def _loss(weights: Weights, sums: Array, possible: Array, scripts: Array, columns: Array) -> Array:
    hidden = (sums @ weights["hidden"] + weights["hidden_bias"][None]).clip(0, _MOST_ACTIVE)
    logits = hidden @ weights["output"] + weights["output_bias"][scripts]
    logits = jnp.where(possible[scripts], logits, -1e4)
    return optax.softmax_cross_entropy_with_integer_labels(logits, columns).mean()


def _update_table(
    table: np.ndarray, squares: np.ndarray, gradient: np.ndarray, step: int, rate: float
) -> None:
    """RMSprop with one mean square for each row, in place."""
    squares += (1 - _SQUARE_DECAY) * (np.einsum("ij,ij->i", gradient, gradient) / WIDTH - squares)
    gradient *= (rate / (np.sqrt(squares / (1 - _SQUARE_DECAY**step)) + 1e-9))[:, None]
    table *= 1 - rate * _DECAY
    table -= gradient


def _rounded(weights: Weights, possible: np.ndarray) -> dict[str, np.ndarray]:
    table_step, activation_step = (
        weights["table"].std() / _TABLE_LEVELS,
        _MOST_ACTIVE / MOST_ACTIVATION,
    )
    table = np.rint(weights["table"] / table_step).clip(-31, 31).astype(np.int8)
    table[0] = 0
    arrays = {
        "table": deflate(table),
        "hidden_bias": weights["hidden_bias"] / activation_step,
        "output_bias": np.where(possible, weights["output_bias"], -np.inf),
    }
    for name, factor in (("hidden", table_step / activation_step), ("output", activation_step)):
        step = np.abs(weights[name]).max(0) / 127
        arrays |= {
            name: np.rint(weights[name] / step).astype(np.int8),
            f"{name}_scale": step * factor,
        }
    floats = {n: a.astype(np.float32) for n, a in arrays.items() if a.dtype.kind == "f"}
    return {PREFIX + name: array for name, array in (arrays | floats).items()}


def train_ngrams(stats: WordStats, config: Config) -> dict[str, np.ndarray]:
    """The n-gram model's arrays. It meets four times as many words as the network."""
    size, steps = 8 * config.train.batch_size, -(-config.train.steps // 2)
    buckets = min(2 << (len(stats.ids) // 16).bit_length(), _MOST_BUCKETS)
    possible = np.pad(stats.columns >= 0, ((0, 0), (0, 1)), constant_values=True)
    normal = np.random.default_rng(config.seed).normal
    # The table stays on the host, where sparse products are several times as fast as XLA's scatter.
    table, squares = (
        normal(0, 0.01, (buckets, WIDTH)).astype(np.float32),
        np.zeros(buckets, np.float32),
    )
    start = {
        "hidden": normal(0, WIDTH**-0.5, (WIDTH, _HIDDEN)),
        "hidden_bias": np.zeros(_HIDDEN),
        "output": normal(0, _HIDDEN**-0.5, (_HIDDEN, possible.shape[1])),
        "output_bias": np.zeros(possible.shape),
    }
    optimiser = optax.adamw(
        optax.linear_schedule(_RATE, 0, steps), b2=_SQUARE_DECAY, weight_decay=_DECAY
    )

    @jax.jit
    def step(weights: Weights, opt_state: Any, sums: Array, *batch: Array) -> Any:
        loss, (gradient, d_sums) = jax.value_and_grad(_loss, (0, 1))(weights, sums, *batch)
        updates, opt_state = optimiser.update(gradient, opt_state, weights)
        return optax.apply_updates(weights, updates), opt_state, loss, d_sums

    # Optax mixes its integer counters with floats, which a caller's strict mode would refuse.
    with jax.numpy_dtype_promotion("standard"):
        weights = {name: jnp.asarray(array, jnp.float32) for name, array in start.items()}
        opt_state = optimiser.init(weights)
        for done, (ngrams, *batch) in enumerate(_batches(stats, buckets, size, steps, config.seed)):
            weights, opt_state, loss, d_sums = step(
                weights, opt_state, ngrams @ table, possible, *batch
            )
            _update_table(
                table, squares, ngrams.T @ np.asarray(d_sums), done + 1, _RATE * (1 - done / steps)
            )
            report_progress("Training n-grams", done + 1, steps, f"loss {float(loss):.3f}")
    return _rounded(jax.device_get(weights) | {"table": table}, possible)
