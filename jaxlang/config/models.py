"""Settings for each architecture. The defaults are the reference sizes."""

from dataclasses import dataclass

from jaxlang.config.fields import Section, count, counts, one_of, share


@dataclass(slots=True)
class CNNConfig(Section):
    kind = "cnn"

    embedding: int = count(64)
    filters: int = count(32)  # Of each width.
    widths: tuple[int, ...] = counts(3, 4, 5)
    depth: int = count(1)
    pooling: str = one_of("max", "mean", "last", "attention")
    regulariser: str = one_of("batch_norm", "dropout", "none")
    dropout: float = share(0.5)  # Applies when the regulariser is dropout.
    hidden: int = count(0, least=0)  # A ReLU layer before the logits; 0 has none.


@dataclass(slots=True)
class RecurrentConfig(Section):
    kind = "recurrent"

    embedding: int = count(64)
    width: int = count(128)
    depth: int = count(1)
    cell: str = one_of("gru", "lstm")
    direction: str = one_of("forward", "backward", "both")
    merge: str = one_of("concat", "sum", "mean", "weighted")
    residual: bool = False  # Each layer after the first adds to its input.
    pooling: str = one_of("max", "mean", "last", "attention")
    dropout: float = share(0.3)
    remat: bool = False


@dataclass(slots=True)
class TransformerConfig(Section):
    kind = "transformer"

    width: int = count(128)
    heads: int = count(4)
    depth: int = count(2)
    feed_forward: int = count(2048)
    positions: str = one_of("learned", "sinusoidal", "none")
    pooling: str = one_of("mean", "max", "last", "attention")
    dropout: float = share(0.3)
    attention_dropout: float = share(0.0)  # On the attention weights.
    norm_first: bool = False  # LayerNorm before each block (pre-LN), and once more at the end.
    remat: bool = False

    def conflict(self) -> str | None:
        if self.width % self.heads:
            return f"width ({self.width}) must be a multiple of heads ({self.heads})"
        return None


@dataclass(slots=True)
class RecurrentClozeConfig(RecurrentConfig):
    kind = "recurrent_cloze"

    embedding: int = count(256)
    width: int = count(512)
    direction: str = one_of("both", "forward")
    pooling: str = one_of("attention", "none")
    objective: str = one_of("one_blank", "every_position")
    heads: int = count(4)  # Of the every-position attention.
    feed_forward: int = count(0, least=0)  # A hidden layer before the softmax; 0 has none.
    left_head: bool = False  # A second softmax, trained on the left context alone.
    tied: bool = False
    cutoffs: tuple[int, ...] = counts()  # Ranks at which the adaptive softmax starts a cluster.

    def conflict(self) -> str | None:
        if self.objective == "every_position" and self.embedding % self.heads:
            return f"embedding ({self.embedding}) must be a multiple of heads ({self.heads})"
        if self.left_head and self.direction == "forward":
            return "a forward model already predicts from the left; turn left_head off"
        return None


@dataclass(slots=True)
class TransformerClozeConfig(TransformerConfig):
    kind = "transformer_cloze"

    width: int = count(256)
    depth: int = count(4)
    feed_forward: int = count(1024)
    positions: str = one_of("sinusoidal", "learned", "none")
    pooling: str = one_of("none", "attention")
    dropout: float = share(0.1)
    tied: bool = False
    cutoffs: tuple[int, ...] = counts()


ClozeConfig = RecurrentClozeConfig | TransformerClozeConfig
