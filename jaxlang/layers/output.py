"""The softmax over characters."""

from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Bool, Float, Int

from jaxlang.data.vocabulary import SPECIAL_TOKENS, zipf_weights
from jaxlang.layers.basic import linear, uniform
from jaxlang.ops.cross_entropy.api import linear_cross_entropy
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
        prior = zipf_weights(characters)
        masses = [prior[start:end].sum() for start, end in tails]
        self.bias = nnx.Param(jnp.asarray(np.log(np.r_[prior, masses] / prior[0]), jnp.float32))

    def _operands(self, features: Array, table: Table) -> tuple[Array, Array]:
        """The features to score, and a kernel whose last rows are the characters'."""
        features = features if self.project is None else self.project(features)
        return features, table if self.kernel is None else self.kernel[...]

    def _levels(self, characters: Array, clusters: Array | None) -> list[tuple[Array, Array]]:
        """The rows and the biases of the head, and then of each cluster."""
        bias, count = self.bias[...], (self.head, *self.tails)[-1][1]
        own = characters[-count:]
        levels = [(own[start:end], bias[start:end]) for start, end in (self.head, *self.tails)]
        if clusters is not None:
            levels[0] = jax.tree.map(
                lambda *parts: jnp.concatenate(parts), levels[0], (clusters, bias[count:])
            )
        return levels

    def __call__(
        self, features: Float[Array, "... inputs"], table: Table
    ) -> Float[Array, "... tokens"]:
        """Log-probabilities, indexed by token."""
        x, kernel = self._operands(features, table)
        # One matmul, cut up afterwards: cutting up the kernel would copy it on every call.
        columns = x.reshape(-1, x.shape[-1]).T
        clusters = None if self.cluster_kernel is None else self.cluster_kernel[...] @ columns
        head, *tails = (
            jax.nn.log_softmax((logits.T + bias).astype(jnp.float32))
            for logits, bias in self._levels(kernel @ columns, clusters)
        )
        frequent = self.head[1]
        rare = [tail + head[:, frequent + i, None] for i, tail in enumerate(tails)]
        special = jnp.full((head.shape[0], SPECIAL_TOKENS), EXCLUDED, jnp.float32)
        joined = jnp.concatenate([special, head[:, :frequent], *rare], axis=-1)
        return joined.reshape(*x.shape[:-1], joined.shape[-1])

    def loss(
        self, features: Float[Array, "rows inputs"], table: Table, tokens: Int[Array, " rows"]
    ) -> tuple[Float[Array, ""], Bool[Array, " rows"]]:
        """The summed loss of the rows whose token is a character, and which came out top."""
        x, kernel = self._operands(features, table)
        clusters = None if self.cluster_kernel is None else self.cluster_kernel[...]
        head, *tails = self._levels(kernel, clusters)
        targets = tokens - SPECIAL_TOKENS
        head_targets, total, right = targets, jnp.float32(0), targets >= 0
        for i, ((start, end), tail) in enumerate(zip(self.tails, tails, strict=True)):
            inside = (start <= targets) & (targets < end)
            loss, hits = linear_cross_entropy(x, *tail, targets - start, inside)
            total, right = total + loss, right & (hits | ~inside)
            head_targets = jnp.where(inside, self.head[1] + i, head_targets)
        loss, hits = linear_cross_entropy(x, *head, head_targets, targets >= 0)
        return total + loss, right & hits
