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


@dataclass(slots=True)
class RecurrentConfig(Section):
    kind = "recurrent"

    embedding: int = count(64)
    width: int = count(128)
    depth: int = count(1)
    cell: str = one_of("gru", "lstm")
    direction: str = one_of("forward", "backward", "both")
    merge: str = one_of("concat", "sum", "mean", "weighted")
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
    remat: bool = False

    def conflict(self) -> str | None:
        if self.width % self.heads:
            return f"width ({self.width}) must be a multiple of heads ({self.heads})"
        return None


ClassifierConfig = CNNConfig | RecurrentConfig | TransformerConfig
