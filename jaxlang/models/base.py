"""Training and evaluation modes, as Flax NNX sets them."""

from typing import Any

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import PRNGKeyArray


class Model(nnx.Module):
    """A module that uses dropout and batch statistics when it is in training mode.

    After `train()` every call is in training mode, and one without a key draws it from `rngs`.
    After `eval()` none is. Until either is called, a call is in training mode if it has a key.
    """

    def __init__(self) -> None:
        self.rngs: nnx.Rngs | None = nnx.data(None)
        self.deterministic: bool | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        # The stream starts only now, so that a new model's state holds nothing but its weights.
        if name == "deterministic" and value is False and self.rngs is None:
            weight = max(jax.tree.leaves(nnx.state(self, nnx.Param)), key=jnp.size).ravel()[-1]
            self.rngs = nnx.Rngs(dropout=jax.random.key(weight.astype(jnp.float32).view(jnp.int32)))

    def set_view(self, deterministic: bool | None = None) -> None:
        """Lets `nnx.view` set the mode.

        Args:
            deterministic: True for evaluation, and False for training.
        """
        if deterministic is not None:
            self.deterministic = deterministic

    def dropout_key(self, key: PRNGKeyArray | None) -> PRNGKeyArray | None:
        """The key for one call, or None in evaluation mode."""
        if self.deterministic is False and key is None and self.rngs is not None:
            return self.rngs.dropout()
        return None if self.deterministic else key
