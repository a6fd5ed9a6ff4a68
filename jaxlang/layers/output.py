"""The softmax over characters."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from jaxlang.data.vocabulary import SPECIAL_TOKENS
from jaxlang.layers.basic import linear, uniform
from jaxlang.ops.cross_entropy import linear_cross_entropy
from jaxlang.ops.softmax import EXCLUDED

Table = Float[Array, "tokens embedding"]


class CharacterSoftmax(nnx.Module):
    """A distribution over the vocabulary's characters. Special tokens are never candidates.

    With `tied`, the embedding table is the kernel. With `cutoffs` the softmax is adaptive: the
    head holds the frequent characters and an entry for each cluster of rarer ones, and training
    visits a cluster only for its own targets.
    """

    def __init__(
        self,
        inputs: int,
        table: tuple[int, ...],
        tied: bool,
        cutoffs: tuple[int, ...],
        rngs: nnx.Rngs,
    ) -> None:
        characters, width = table[0] - SPECIAL_TOKENS, table[1] if tied else inputs
        edges = [0, *sorted({cutoff for cutoff in cutoffs if cutoff < characters}), characters]
        self.head, *tails = pairwise(edges)
        self.tails = tuple(tails)
        self.project = linear(inputs, width, rngs) if tied else None
        self.kernel = None if tied else uniform(rngs, (characters, width), width)
        self.cluster_kernel = uniform(rngs, (len(tails), width), width) if tails else None
        # Characters are numbered by frequency, so Zipf's law is a free first guess.
        prior = (np.arange(characters) + 50.0) ** -1.5
        masses = [prior[start:end].sum() for start, end in tails]
        self.bias = nnx.Param(jnp.asarray(np.log(np.r_[prior, masses] / prior[0]), jnp.float32))

    def _levels(self, features: Array, table: Table) -> tuple[Array, list[tuple[Array, Array]]]:
        """The features to score, then a kernel and a bias for the head and for each cluster."""
        features = features if self.project is None else self.project(features)
        kernel = table[SPECIAL_TOKENS:] if self.kernel is None else self.kernel[...]
        bias = self.bias[...]
        levels = [(kernel[start:end], bias[start:end]) for start, end in (self.head, *self.tails)]
        if self.cluster_kernel is not None:
            clusters = self.cluster_kernel[...], bias[len(kernel) :]
            levels[0] = jax.tree.map(lambda *parts: jnp.concatenate(parts), levels[0], clusters)
        return features, levels

    def __call__(
        self, features: Float[Array, "... inputs"], table: Table
    ) -> Float[Array, "... tokens"]:
        """Log-probabilities, indexed by token."""
        x, levels = self._levels(features, table)
        head, *tails = (jax.nn.log_softmax((x @ k.T + b).astype(jnp.float32)) for k, b in levels)
        frequent = self.head[1]
        rare = [tail + head[..., frequent + i, None] for i, tail in enumerate(tails)]
        special = jnp.full((*x.shape[:-1], SPECIAL_TOKENS), EXCLUDED, jnp.float32)
        return jnp.concatenate([special, head[..., :frequent], *rare], axis=-1)

    def loss(
        self, features: Float[Array, "rows inputs"], table: Table, tokens: Int[Array, " rows"]
    ) -> tuple[Float[Array, ""], Bool[Array, " rows"]]:
        """The summed loss of the rows whose token is a character, and which came out top."""
        x, (head, *tails) = self._levels(features, table)
        targets = tokens - SPECIAL_TOKENS
        head_targets, total, right = targets, jnp.float32(0), targets >= 0
        for i, ((start, end), tail) in enumerate(zip(self.tails, tails, strict=True)):
            inside = (start <= targets) & (targets < end)
            loss, hits = linear_cross_entropy(x, *tail, targets - start, inside)
            total, right = total + loss, right & (hits | ~inside)
            head_targets = jnp.where(inside, self.head[1] + i, head_targets)
        loss, hits = linear_cross_entropy(x, *head, head_targets, targets >= 0)
        return total + loss, right & hits
