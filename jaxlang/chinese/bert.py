"""BERT's masked language model, for prediction only, with int8 matmuls.

A CPU multiplies int8 faster than float32, with or without VNNI. Weights have a scale for each
output, and activations one for each token, so a token's result does not depend on the rest of its
batch. A batch holds its rows end to end, so that no matmul is spent on padding them.
"""

from collections.abc import Callable
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, Int

from jaxlang.chinese.bert_checkpoint import Checkpoint
from jaxlang.layers.attention import attend

MAX_LENGTH = 96
_LENGTHS = 32, 48, 64, MAX_LENGTH  # Attention pads a row to one of these.
_ACTIVATIONS: dict[str, Callable[[Array], Array]] = {
    # jax.nn.gelu calls erfc, which makes the whole layer a quarter slower on a CPU.
    "gelu": lambda x: x * (1 + jax.lax.erf(x * 0.5**0.5)) / 2,
    "gelu_new": jax.nn.gelu,
    "relu": jax.nn.relu,
}


class Int8Linear(nnx.Module):
    def __init__(self, weight: np.ndarray, bias: np.ndarray) -> None:
        """`weight` has a row for each output, as in PyTorch."""
        scale = np.maximum(np.abs(weight).max(1), 1e-30) / 127
        self.weight = _param(np.rint(weight / scale[:, None]).astype(np.int8))
        self.scale, self.bias = _param(scale), _param(bias)

    def __call__(self, x: Float[Array, "*batch inputs"]) -> Float[Array, "*batch outputs"]:
        rows = x.reshape(-1, x.shape[-1])
        scale = jnp.maximum(jnp.abs(rows).max(1, keepdims=True), 1e-30) / 127
        rounded = jnp.rint(rows * (1 / scale)).astype(jnp.int8)
        sums = jnp.einsum("ti,oi->to", rounded, self.weight[...], preferred_element_type=jnp.int32)
        y = sums.astype(jnp.float32) * scale * self.scale[...] + self.bias[...]
        return y.reshape(*x.shape[:-1], -1)


class Norm(nnx.Module):
    """LayerNorm in two halves: the modules pass on normalised values, and the next applies this.

    BERT's gains make a few channels far larger than the rest, which int8 would round badly.
    Folded into the next matmul's weights, they never reach its input.
    """

    def __init__(self, checkpoint: Checkpoint, name: str) -> None:
        self.gain, self.bias = map(_param, checkpoint.layer(name))

    def __call__(self, x: Float[Array, "*batch width"]) -> Float[Array, "*batch width"]:
        return x * self.gain[...] + self.bias[...]

    def folded(self, weight: np.ndarray, bias: np.ndarray) -> Int8Linear:
        """This, and then a linear layer."""
        gain, shift = np.asarray(self.gain[...]), np.asarray(self.bias[...])
        return Int8Linear(weight * gain, weight @ shift + bias)


class Embeddings(nnx.Module):
    def __init__(self, checkpoint: Checkpoint) -> None:
        words, positions, segments = (
            checkpoint.array(f"bert.embeddings.{kind}_embeddings.weight")
            for kind in ("word", "position", "token_type")
        )
        self.words, self.positions = _param(words), _param(positions + segments[0])
        self.epsilon = checkpoint.epsilon

    def __call__(
        self, tokens: Int[Array, " tokens"], positions: Int[Array, " tokens"]
    ) -> Float[Array, "tokens width"]:
        x = self.words[...][tokens] + self.positions[...][positions]
        return _normalise(x, self.epsilon)


class Layer(nnx.Module):
    def __init__(self, checkpoint: Checkpoint, number: int) -> None:
        def read(name: str) -> tuple[np.ndarray, np.ndarray]:
            return checkpoint.layer(f"bert.encoder.layer.{number}.{name}")

        self.heads, self.epsilon = checkpoint.heads, checkpoint.epsilon
        self.activation = checkpoint.activation
        self.first_norm = _norm_before(checkpoint, number)
        self.second_norm = Norm(
            checkpoint, f"bert.encoder.layer.{number}.attention.output.LayerNorm"
        )
        self.query, self.key, self.value = (
            self.first_norm.folded(*read(f"attention.self.{name}"))
            for name in ("query", "key", "value")
        )
        self.combine = Int8Linear(*read("attention.output.dense"))
        self.expand = self.second_norm.folded(*read("intermediate.dense"))
        self.contract = Int8Linear(*read("output.dense"))

    def __call__(
        self, x: Float[Array, "tokens width"], lengths: Int[Array, " rows"]
    ) -> Float[Array, "tokens width"]:
        """`lengths` are those of the rows in `x`, and then zeros."""
        attended = _attend_by_row([self.query(x), self.key(x), self.value(x)], lengths, self.heads)
        x = _normalise(self.first_norm(x) + self.combine(attended), self.epsilon)
        hidden = _ACTIVATIONS[self.activation](self.expand(x))
        return _normalise(self.second_norm(x) + self.contract(hidden), self.epsilon)


class Head(nnx.Module):
    """Log-probabilities among `tokens` alone, which saves most of the softmax."""

    def __init__(self, checkpoint: Checkpoint, tokens: np.ndarray, known: np.ndarray) -> None:
        self.epsilon, self.activation = checkpoint.epsilon, checkpoint.activation
        dense = checkpoint.layer("cls.predictions.transform.dense")
        self.transform = _norm_before(checkpoint, checkpoint.depth).folded(*dense)
        weight, bias = checkpoint.decoder()
        self.decode = Norm(checkpoint, "cls.predictions.transform.LayerNorm").folded(
            weight[tokens], np.where(known, bias[tokens], np.float32(-1e4))
        )

    def __call__(self, x: Float[Array, "rows width"]) -> Float[Array, "rows tokens"]:
        x = _normalise(_ACTIVATIONS[self.activation](self.transform(x)), self.epsilon)
        return jax.nn.log_softmax(self.decode(x))


def _attend_by_row(projections: list[Array], lengths: Array, heads: int) -> Array:
    """Each row is cut out, so that its sums run in the same order wherever it stands."""
    padded = [jnp.pad(x, ((0, MAX_LENGTH), (0, 0))) for x in projections]
    starts = lengths.cumsum() - lengths

    def attend_row(size: int, row: Array, out: Array) -> Array:
        q, k, v = (jax.lax.dynamic_slice_in_dim(x, starts[row], size)[None] for x in padded)
        attended = attend(q, k, v, (jnp.arange(size) < lengths[row])[None, None], heads)[0]
        # The next row overwrites this one's padding.
        return jax.lax.dynamic_update_slice_in_dim(out, attended, starts[row], 0)

    def step(row: Array, out: Array) -> Array:
        branches = [partial(attend_row, size) for size in _LENGTHS]
        return jax.lax.switch((lengths[row] > jnp.array(_LENGTHS)).sum(), branches, row, out)

    return jax.lax.fori_loop(0, (lengths > 0).sum(), step, jnp.zeros_like(padded[0]))[:-MAX_LENGTH]


def _param(array: np.ndarray) -> nnx.Param[Array]:
    return nnx.Param(jax.device_put(array))


def _normalise(x: Array, epsilon: float) -> Array:
    return jax.nn.standardize(x, epsilon=epsilon)


def _norm_before(checkpoint: Checkpoint, layer: int) -> Norm:
    owner = f"encoder.layer.{layer - 1}.output" if layer else "embeddings"
    return Norm(checkpoint, f"bert.{owner}.LayerNorm")
