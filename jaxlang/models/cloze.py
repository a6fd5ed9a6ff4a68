"""Models that predict a character from the text around it."""

from typing import NamedTuple

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from jaxlang.config import RecurrentClozeConfig, TransformerClozeConfig
from jaxlang.data.vocabulary import BLANK, PAD, SPECIAL_TOKENS
from jaxlang.layers.context import AttentionToOthers, BlankAttention, ResidualMLP, from_neighbour
from jaxlang.layers.output import CharacterSoftmax
from jaxlang.layers.pooling import at_position
from jaxlang.layers.recurrent import RecurrentEncoder
from jaxlang.layers.transformer import TransformerEncoder
from jaxlang.models.base import Model
from jaxlang.ops.random import dropout, split

Tokens = Int[Array, "batch time"]
Blanks = Int[Array, "batch *each"]
Flags = Bool[Array, " batch"]


class Context(NamedTuple):
    """What a model knows at each blank; `left` is there for a separate left-to-right head."""

    features: Float[Array, "... width"]
    left: Float[Array, "... side"] | None = None


def _hide(tokens: Tokens, blanks: Blanks | None, sees_right: Flags) -> tuple[Tokens, Array]:
    if blanks is None or blanks.ndim != 1:
        raise ValueError("a one-blank model needs one blank position for each row")
    offsets = jnp.arange(tokens.shape[1]) - blanks[:, None]
    hidden = jnp.where(offsets == 0, BLANK, tokens)
    return hidden, (hidden != PAD) & (sees_right[:, None] | (offsets <= 0))


class Cloze(Model):
    """The base of the models that predict a character from the text around it.

    `blanks` holds a position for each row. The token at that position is never read.

    An `every_position` model also takes several positions a row, or None for them all, and
    predicts each from all the other tokens.
    """

    encoder: RecurrentEncoder | TransformerEncoder
    output: CharacterSoftmax
    left_output: CharacterSoftmax | None
    every_position = False

    def context(
        self, tokens: Tokens, blanks: Blanks | None, sees_right: Flags, key: PRNGKeyArray | None
    ) -> Context:
        raise NotImplementedError

    def __call__(
        self,
        tokens: Int[ArrayLike, "batch time"],
        blanks: Int[ArrayLike, "batch *each"] | None = None,
        left_only: bool = False,
    ) -> Float[Array, "batch *each tokens"]:
        """Predict the character at each blank.

        Args:
            tokens: Windows of token ids, padded with 0.
            blanks: The positions to predict.
            left_only: Whether to read only the text before each blank.

        Returns:
            Log-probabilities, indexed by token id.
        """
        positions = None if blanks is None else jnp.asarray(blanks)
        return self.softmax(self.features(jnp.asarray(tokens), positions, left_only), left_only)

    def features(self, tokens: Tokens, blanks: Blanks | None, left_only: bool) -> Array:
        """The input of `softmax` at each blank."""
        sees_right = jnp.full(tokens.shape[:1], not left_only)
        context = self.context(tokens, blanks, sees_right, self.dropout_key(None))
        has_own_head = left_only and self.left_output is not None
        return context.left if has_own_head and context.left is not None else context.features

    def softmax(self, features: Array, left_only: bool) -> Float[Array, "... tokens"]:
        """Log-probabilities from `features`, indexed by token id."""
        head = self.left_output if left_only and self.left_output is not None else self.output
        return head(features, self.encoder.embedding.table[...])

    def loss(
        self,
        tokens: Tokens,
        blanks: Blanks | None,
        targets: Int[Array, "batch *each"],
        sees_right: Flags,
        key: PRNGKeyArray | None = None,
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """The training loss.

        Args:
            tokens: Windows of token ids, padded with 0.
            blanks: The positions to predict.
            targets: The token id at each blank.
            sees_right: For each row, whether the text after a blank is read.
            key: Turns on dropout.

        Returns:
            The mean cross-entropy and the accuracy, over the targets that are characters.
        """
        features, left = self.context(tokens, blanks, sees_right, self.dropout_key(key))
        table, targets = self.encoder.embedding.table[...], targets.ravel()
        loss, hits = self.output.loss(features.reshape(len(targets), -1), table, targets)
        if self.left_output is not None and left is not None:
            loss += self.left_output.loss(left.reshape(len(targets), -1), table, targets)[0]
        count = jnp.maximum((targets >= SPECIAL_TOKENS).sum(dtype=jnp.float32), 1)
        return loss / count, hits.sum(dtype=jnp.float32) / count


class BiGRUCloze(Cloze):
    """A recurrent cloze model: a GRU or an LSTM, reading both ways or left to right.

    Args:
        vocabulary_size: The number of token ids, special ones included.
        config: The architecture and the objective. The default is the reference BiGRU.
        rngs: The source of the initial weights.

    >>> config = RecurrentClozeConfig(embedding=8, width=8)
    >>> model = BiGRUCloze(50, config, rngs=nnx.Rngs(0))
    >>> model(jnp.array([[7, 8, 9, 10]]), blanks=jnp.array([2])).shape
    (1, 50)
    """

    encoder: RecurrentEncoder

    def __init__(
        self, vocabulary_size: int, config: RecurrentClozeConfig | None = None, *, rngs: nnx.Rngs
    ) -> None:
        config = config or RecurrentClozeConfig()
        config.check()
        super().__init__()
        self.every_position, self.dropout = config.objective == "every_position", config.dropout
        self.encoder = RecurrentEncoder(vocabulary_size, config, rngs)
        width, sides = self.encoder.width, len(self.encoder.reversed)
        attends = config.pooling == "attention"
        self.pool = BlankAttention(width) if attends and not self.every_position else None
        self.attention = (
            AttentionToOthers(width, config.width, sides, config.embedding, config.heads, rngs)
            if attends and self.every_position
            else None
        )
        self.mlp = ResidualMLP(width, config.feed_forward, rngs) if config.feed_forward else None
        softmax = (vocabulary_size, config.embedding), config.tied, config.cutoffs, rngs
        self.output = CharacterSoftmax(width, *softmax)
        self.left_output = CharacterSoftmax(config.width, *softmax) if config.left_head else None

    def context(
        self, tokens: Tokens, blanks: Blanks | None, sees_right: Flags, key: PRNGKeyArray | None
    ) -> Context:
        read = self._around_every_position if self.every_position else self._around_blank
        features, left = read(tokens, blanks, sees_right & any(self.encoder.reversed), key)
        return Context(features if self.mlp is None else self.mlp(features), left)

    def _sides(
        self, tokens: Tokens, mask: Array, key: PRNGKeyArray | None, until: Array | None = None
    ) -> list[Array]:
        encoder_key, *keys = split(key, 3)
        sides = self.encoder.sides(tokens, mask, encoder_key, until)
        return [dropout(side, self.dropout, k) for side, k in zip(sides, keys, strict=False)]

    def _around_blank(
        self, tokens: Tokens, blanks: Blanks | None, sees_right: Flags, key: PRNGKeyArray | None
    ) -> Context:
        hidden, mask = _hide(tokens, blanks, sees_right)
        assert blanks is not None
        sides = self._sides(hidden, mask, key)
        x = self.encoder.merge(sides)
        pooled = at_position(x, blanks) if self.pool is None else self.pool(x, mask, blanks)
        return Context(pooled, at_position(sides[0], blanks))

    def _around_every_position(
        self, tokens: Tokens, blanks: Blanks | None, sees_right: Flags, key: PRNGKeyArray | None
    ) -> Context:
        mask = tokens != PAD
        until = blanks if blanks is not None and blanks.ndim == 1 else None
        forward, *backward = self._sides(tokens, mask, key, until)
        sides = [forward, *(jnp.where(sees_right[:, None, None], side, 0) for side in backward)]
        neighbours = list(map(from_neighbour, sides, self.encoder.reversed))
        x = self.encoder.merge(neighbours)
        if self.attention is not None:
            x = self.attention(x, sides, [mask, mask & sees_right[:, None]][: len(sides)])
        if blanks is None:
            return Context(x, neighbours[0])
        return Context(at_position(x, blanks), at_position(neighbours[0], blanks))


class TransformerCloze(Cloze):
    """Self-attention mixes the two sides, so this model can only fill a masked blank.

    Args:
        vocabulary_size: The number of token ids, special ones included.
        config: The architecture.
        length: The positions in a window.
        rngs: The source of the initial weights.
    """

    def __init__(
        self,
        vocabulary_size: int,
        config: TransformerClozeConfig | None = None,
        *,
        length: int = 32,
        rngs: nnx.Rngs,
    ) -> None:
        config = config or TransformerClozeConfig()
        config.check()
        super().__init__()
        self.encoder = TransformerEncoder(vocabulary_size, length, config, rngs)
        self.pool = BlankAttention(config.width) if config.pooling == "attention" else None
        table = vocabulary_size, config.width
        self.output = CharacterSoftmax(config.width, table, config.tied, config.cutoffs, rngs)
        self.left_output = None

    def context(
        self, tokens: Tokens, blanks: Blanks | None, sees_right: Flags, key: PRNGKeyArray | None
    ) -> Context:
        hidden, mask = _hide(tokens, blanks, sees_right)
        assert blanks is not None
        x = self.encoder(hidden, mask, key)
        return Context(at_position(x, blanks) if self.pool is None else self.pool(x, mask, blanks))
