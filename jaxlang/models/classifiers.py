"""Word classifiers: an encoder, pooling over positions, and a linear head."""

import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from jaxlang.config import CNNConfig, RecurrentConfig, TransformerConfig
from jaxlang.data.vocabulary import PAD
from jaxlang.layers.basic import batch_norm, linear
from jaxlang.layers.conv import ConvEncoder
from jaxlang.layers.pooling import Mask, Pooled, Pooling, last_pool
from jaxlang.layers.recurrent import RecurrentEncoder
from jaxlang.layers.transformer import TransformerEncoder
from jaxlang.models.base import Model
from jaxlang.ops.random import dropout, split

Tokens = Int[Array, "batch time"]


class Classifier(Model):
    """The base of the word models: an encoder, pooling over positions, and a linear head.

    Args:
        encoder: Gives a vector of `encoder.width` for each position.
        classes: The number of labels.
        pooling: "max", "mean", "last" or "attention".
        dropout: The rate on the pooled vector.
        rngs: The source of the initial weights.
        normalise: Whether BatchNorm follows the pooling.
        hidden: The width of a ReLU layer before the head, or 0 for none.
    """

    skips_padding = False  # Whether the encoder's operations already spend nothing on padding.

    def __init__(
        self,
        encoder: ConvEncoder | RecurrentEncoder | TransformerEncoder,
        classes: int,
        pooling: str,
        dropout: float,
        rngs: nnx.Rngs,
        normalise: bool = False,
        hidden: int = 0,
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.pooling = Pooling(pooling, encoder.width)
        self.norm = batch_norm(encoder.width, rngs) if normalise else None
        self.dropout = dropout
        self.hidden = linear(encoder.width, hidden, rngs) if hidden else None
        self.head = linear(hidden or encoder.width, classes, rngs)

    def pooled(self, tokens: Tokens, mask: Mask, key: PRNGKeyArray | None) -> Pooled:
        return self.pooling(self.encoder(tokens, mask, key), mask)

    def __call__(
        self, tokens: Int[ArrayLike, "batch time"], key: PRNGKeyArray | None = None
    ) -> Float[Array, "batch classes"]:
        """Classify a batch of words.

        Args:
            tokens: Token ids, padded with 0.
            key: Turns on dropout, and makes BatchNorm use and record batch statistics.

        Returns:
            The logits.
        """
        tokens, key = jnp.asarray(tokens), self.dropout_key(key)
        mask = tokens != PAD
        encoder_key, head_key = split(key, 2)
        x = self.pooled(tokens, mask, encoder_key)
        if self.norm is not None:
            words = mask.any(1, keepdims=True)
            x = self.norm(x, use_running_average=key is None, mask=words).astype(x.dtype)
        x = dropout(x, self.dropout, head_key)
        return self.head(x if self.hidden is None else nnx.relu(self.hidden(x)))


class CharCNN(Classifier):
    """Filters over character n-grams.

    Args:
        vocabulary_size: The number of token ids, special ones included.
        classes: The number of labels.
        config: The architecture. The default is the reference CNN.
        rngs: The source of the initial weights.

    >>> CharCNN(100, 20, rngs=nnx.Rngs(0))(jnp.array([[2, 7, 9, 3, 0]])).shape
    (1, 20)
    """

    encoder: ConvEncoder

    def __init__(
        self, vocabulary_size: int, classes: int, config: CNNConfig | None = None, *, rngs: nnx.Rngs
    ) -> None:
        config = config or CNNConfig()
        config.check()
        encoder = ConvEncoder(vocabulary_size, config, rngs)
        rate = config.dropout if config.regulariser == "dropout" else 0.0
        normalise = config.regulariser == "batch_norm"
        super().__init__(encoder, classes, config.pooling, rate, rngs, normalise, config.hidden)
        self.skips_padding = config.depth == 1 and config.pooling == "max"

    def pooled(self, tokens: Tokens, mask: Mask, key: PRNGKeyArray | None) -> Pooled:
        if self.pooling.kind == "max":
            return self.encoder(tokens, mask, max_pooled=True)
        return super().pooled(tokens, mask, key)


class GRUClassifier(Classifier):
    """A GRU, or an LSTM, that reads the word in one direction or both.

    Args:
        vocabulary_size: The number of token ids, special ones included.
        classes: The number of labels.
        config: The architecture. The default is the reference GRU.
        rngs: The source of the initial weights.
    """

    encoder: RecurrentEncoder
    skips_padding = True

    def __init__(
        self,
        vocabulary_size: int,
        classes: int,
        config: RecurrentConfig | None = None,
        *,
        rngs: nnx.Rngs,
    ) -> None:
        config = config or RecurrentConfig()
        config.check()
        encoder = RecurrentEncoder(vocabulary_size, config, rngs)
        super().__init__(encoder, classes, config.pooling, config.dropout, rngs)

    def pooled(self, tokens: Tokens, mask: Mask, key: PRNGKeyArray | None) -> Pooled:
        if self.pooling.kind != "last":
            return super().pooled(tokens, mask, key)
        # Each direction has seen the whole word only at its own far end.
        sides = zip(self.encoder.sides(tokens, mask, key), self.encoder.reversed, strict=True)
        return self.encoder.merge([last_pool(states, mask, reverse) for states, reverse in sides])


class TransformerClassifier(Classifier):
    """Self-attention over the characters.

    Args:
        vocabulary_size: The number of token ids, special ones included.
        classes: The number of labels.
        config: The architecture. The default is the reference Transformer.
        length: The positions that have an embedding: a word's characters, START and END.
        rngs: The source of the initial weights.
    """

    def __init__(
        self,
        vocabulary_size: int,
        classes: int,
        config: TransformerConfig | None = None,
        *,
        length: int = 22,
        rngs: nnx.Rngs,
    ) -> None:
        config = config or TransformerConfig()
        config.check()
        encoder = TransformerEncoder(vocabulary_size, length, config, rngs)
        super().__init__(encoder, classes, config.pooling, 0.0, rngs)
