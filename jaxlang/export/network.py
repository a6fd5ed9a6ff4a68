"""A model as the one function of arrays that is exported."""

from functools import partial
from typing import Any

import jax
import numpy as np
from jaxtyping import Array

from jaxlang.data.vocabulary import END, SPECIAL_TOKENS, START
from jaxlang.errors import JaxlangError
from jaxlang.models.saved import restore_model
from jaxlang.ops import plain_forms
from jaxlang.weights import ModelFile


class Network:
    def __init__(self, file: ModelFile, left_only: bool = False) -> None:
        self.model, self.left_only = restore_model(file), left_only
        self.tokens = len(file.vocabulary)
        self.inputs: dict[str, tuple[str, ...]] = {"tokens": ("batch", "length")}
        self.output = "logits"
        if file.config.is_chinese:
            self.inputs["blanks"] = ("batch", "count") if self.model.every_position else ("batch",)
            self.output = "log_probabilities"
        elif left_only:
            raise JaxlangError("only a Chinese model can be exported to read the left side alone")

    def shapes(self) -> list[jax.ShapeDtypeStruct]:
        """The inputs, with a symbol for each size."""
        symbolic = partial(jax.export.symbolic_shape, scope=jax.export.SymbolicScope())
        return [jax.ShapeDtypeStruct(symbolic(",".join(s)), np.int32) for s in self.inputs.values()]

    def _call(self, model: Any, tokens: Array, *blanks: Array) -> Array:
        return model(tokens, *blanks, self.left_only) if blanks else model(tokens)

    def portable(self, *inputs: Array) -> Array:
        """In the reference implementations, which converters know and which take any shape."""
        with plain_forms():
            return self._call(self.model, *inputs)

    def reference(self, *inputs: np.ndarray) -> np.ndarray:
        """As the library itself predicts."""
        with jax.default_matmul_precision("highest"):
            return np.asarray(jax.jit(self._call)(self.model, *inputs))

    def sample(self, shape: tuple[int, int]) -> list[np.ndarray]:
        """Random inputs. Each row but the first may be padded."""
        (batch, length), rng = shape, np.random.default_rng(shape)
        lengths = np.r_[length, rng.integers(3, length + 1, batch - 1)]
        tokens = rng.integers(SPECIAL_TOKENS, self.tokens, shape)
        tokens[:, 0], tokens[np.arange(batch), lengths - 1] = START, END
        tokens *= np.arange(length) < lengths[:, None]
        blanks = rng.integers(1, lengths[:, None] - 1, (batch, batch + 1))
        inputs = [tokens, blanks if "count" in self.inputs.get("blanks", ()) else blanks[:, 0]]
        return [array.astype(np.int32) for array in inputs[: len(self.inputs)]]
