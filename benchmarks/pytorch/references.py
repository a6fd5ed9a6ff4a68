"""The models in idiomatic PyTorch: the oracle for tests, and the "eager" baseline.

Each takes the same config as its jaxlang twin. Given `lengths` (on the host), the recurrent
models pack their input, which skips padding and is what makes a backward direction exact.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from jaxlang import config as settings
from jaxlang.data.vocabulary import BLANK, PAD, SPECIAL_TOKENS

Weights = dict[str, np.ndarray]
REACH = 16


class Embedding(nn.Embedding):
    def __init__(self, rows: int, width: int) -> None:
        super().__init__(rows, width)
        nn.init.normal_(self.weight, std=width**-0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        return functional.embedding(tokens, self.weight * self.embedding_dim**0.5)


def pool(kind: str, x: Tensor, mask: Tensor) -> Tensor:
    if kind == "max":
        return x.masked_fill(~mask[..., None], -torch.inf).max(1).values
    if kind == "mean":
        return (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
    raise ValueError(f"the references have no {kind} pooling")


def dense(source: str, target: str, weights: Weights, kernel: str = "kernel") -> Weights:
    return {
        f"{target}.weight": weights[f"{source}.{kernel}"].T,
        f"{target}.bias": weights[f"{source}.bias"],
    }


class CNN(nn.Module):
    def __init__(self, tokens: int, classes: int, config: settings.CNNConfig) -> None:
        super().__init__()
        self.config, width = config, config.filters * len(config.widths)
        self.embedding = Embedding(tokens, config.embedding)
        self.layers = nn.ModuleList(
            nn.ModuleList(
                nn.Conv1d(inputs, config.filters, w, padding=w // 2) for w in config.widths
            )
            for inputs in [config.embedding] + [width] * (config.depth - 1)
        )
        self.norm = nn.BatchNorm1d(width) if config.regulariser == "batch_norm" else nn.Identity()
        self.dropout = nn.Dropout(config.dropout if config.regulariser == "dropout" else 0)
        self.head = nn.Linear(width, classes)

    def pooled(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        mask, x = tokens != PAD, self.embedding(tokens).transpose(1, 2)
        for layer in self.layers:
            x = x * mask[:, None]
            # An even width gives one position too many, at the start.
            x = torch.cat([conv(x)[..., -tokens.shape[1] :] for conv in layer], 1).relu()
        return pool(self.config.pooling, x.transpose(1, 2), mask)

    def forward(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        return self.head(self.dropout(self.norm(self.pooled(tokens, lengths))))

    def translate(self, weights: Weights) -> Weights:
        ours = {"embedding.weight": weights["encoder.embedding.table"]} | dense(
            "head", "head", weights
        )
        for i, layer in enumerate(self.layers):
            for j, bias in enumerate(np.split(weights[f"encoder.layers.{i}.bias"], len(layer))):
                ours[f"layers.{i}.{j}.weight"] = weights[f"encoder.layers.{i}.kernels.{j}"].T
                ours[f"layers.{i}.{j}.bias"] = bias
        return ours | (dense("norm", "norm", weights, "scale") if "norm.scale" in weights else {})


class RecurrentEncoder(nn.Module):
    def __init__(self, tokens: int, config: settings.RecurrentConfig) -> None:
        super().__init__()
        both = config.direction == "both"
        if (
            both and (config.depth > 1 or config.merge != "concat")
        ) or config.direction == "backward":
            raise ValueError("PyTorch's recurrent modules have no equal of this stack")
        self.width = config.width * (1 + both)
        self.embedding = Embedding(tokens, config.embedding)
        self.rnn = {"gru": nn.GRU, "lstm": nn.LSTM}[config.cell](
            config.embedding,
            config.width,
            config.depth,
            batch_first=True,
            bidirectional=both,
            dropout=config.dropout if config.depth > 1 else 0,
        )

    def forward(self, tokens: Tensor, lengths: Tensor | None) -> Tensor:
        x = self.embedding(tokens)
        if lengths is None:
            return self.rnn(x)[0]
        states = self.rnn(pack_padded_sequence(x, lengths, True, enforce_sorted=False))[0]
        return pad_packed_sequence(states, True, total_length=tokens.shape[1])[0]

    def translate(self, weights: Weights) -> Weights:
        ours = {"encoder.embedding.weight": weights["encoder.embedding.table"]}
        for name, _ in self.rnn.named_parameters():
            kind, source, layer, *reverse = name.split("_")
            part = (
                {"ih": "input", "hh": "state"}[source],
                {"weight": "kernel", "bias": "bias"}[kind],
            )
            path = f"encoder.stacks.{len(reverse)}.layers.{layer[1:]}.{'_'.join(part)}"
            ours[f"encoder.rnn.{name}"] = weights[path].T
        return ours


class Recurrent(nn.Module):
    def __init__(self, tokens: int, classes: int, config: settings.RecurrentConfig) -> None:
        super().__init__()
        self.pooling = config.pooling
        self.encoder = RecurrentEncoder(tokens, config)
        self.dropout = nn.Dropout(config.dropout)
        self.head = nn.Linear(self.encoder.width, classes)

    def pooled(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        return pool(self.pooling, self.encoder(tokens, lengths), tokens != PAD)

    def forward(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        return self.head(self.dropout(self.pooled(tokens, lengths)))

    def translate(self, weights: Weights) -> Weights:
        return self.encoder.translate(weights) | dense("head", "head", weights)


class Transformer(nn.Module):
    def __init__(
        self, tokens: int, classes: int, length: int, config: settings.TransformerConfig
    ) -> None:
        super().__init__()
        self.pooling = config.pooling
        self.embedding = Embedding(tokens, config.width)
        self.positions = Embedding(length, config.width)
        sizes = config.width, config.heads, config.feed_forward, config.dropout
        layer = nn.TransformerEncoderLayer(*sizes, batch_first=True)
        layer.self_attn.dropout = config.attention_dropout
        self.encoder = nn.TransformerEncoder(layer, config.depth)
        self.head = nn.Linear(config.width, classes)

    def pooled(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        mask, positions = tokens != PAD, torch.arange(tokens.shape[1], device=tokens.device)
        # Nested tensors skip padding at prediction; their shapes rule out graphs and compiling.
        self.encoder.use_nested_tensor = lengths is not None
        x = self.encoder(
            self.embedding(tokens) + self.positions(positions), src_key_padding_mask=~mask
        )
        return pool(self.pooling, x, mask)

    def forward(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        return self.head(self.pooled(tokens, lengths))

    def translate(self, weights: Weights) -> Weights:
        ours = {
            f"{name}.weight": weights[f"encoder.{name}.table"]
            for name in ("embedding", "positions")
        }
        for i in range(len(self.encoder.layers)):
            layer = f"encoder.layers.{i}"
            ours[f"{layer}.self_attn.in_proj_weight"] = weights[
                f"{layer}.attention.project.kernel"
            ].T
            ours[f"{layer}.self_attn.in_proj_bias"] = weights[f"{layer}.attention.project.bias"]
            for source, target, kernel in [
                ("attention.combine", "self_attn.out_proj", "kernel"),
                ("expand", "linear1", "kernel"),
                ("contract", "linear2", "kernel"),
                ("attention_norm", "norm1", "scale"),
                ("output_norm", "norm2", "scale"),
            ]:
                ours |= dense(f"{layer}.{source}", f"{layer}.{target}", weights, kernel)
        return ours | dense("head", "head", weights)


class BiGRUCloze(nn.Module):
    """Takes windows that already hold BLANK. Its classes are the tokens less the special ones."""

    def __init__(self, tokens: int, config: settings.RecurrentClozeConfig) -> None:
        super().__init__()
        self.encoder = RecurrentEncoder(tokens, config)
        self.dropout = nn.Dropout(config.dropout)
        self.query = nn.Parameter(torch.zeros(self.encoder.width))
        self.distance_bias = nn.Parameter(-2 * torch.arange(-REACH, REACH + 1.0).abs().sqrt())
        self.head = nn.Linear(self.encoder.width, tokens - SPECIAL_TOKENS)

    def pooled(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        x = self.dropout(self.encoder(tokens, lengths))
        blanks = (tokens == BLANK).int().argmax(1, keepdim=True)
        distances = (torch.arange(tokens.shape[1], device=tokens.device) - blanks).clamp(
            -REACH, REACH
        )
        scores = x @ self.query + self.distance_bias[distances + REACH]
        weights = scores.masked_fill(tokens == PAD, -torch.inf).softmax(1)
        return (weights[:, None].to(x.dtype) @ x)[:, 0]

    def forward(self, tokens: Tensor, lengths: Tensor | None = None) -> Tensor:
        return self.head(self.pooled(tokens, lengths))

    def translate(self, weights: Weights) -> Weights:
        return self.encoder.translate(weights) | {
            "query": weights["pool.pool.query"],
            "distance_bias": weights["pool.distance_bias"],
            "head.weight": weights["output.kernel"],
            "head.bias": weights["output.bias"],
        }


def reference_model(config: settings.Config, tokens: int, classes: int) -> nn.Module:
    match config.model:
        case settings.RecurrentClozeConfig():
            return BiGRUCloze(tokens, config.model)
        case settings.CNNConfig():
            return CNN(tokens, classes, config.model)
        case settings.RecurrentConfig():
            return Recurrent(tokens, classes, config.model)
    if config.model.norm_first or config.model.positions != "learned":
        raise ValueError("the PyTorch Transformer is post-LN, with learned positions")
    return Transformer(tokens, classes, config.data.length + 2, config.model)


def copy_weights(reference: nn.Module, weights: Weights) -> None:
    """Set every parameter from a jaxlang model's `named_weights`."""
    translated = reference.translate({name: np.asarray(array) for name, array in weights.items()})
    for name, parameter in reference.named_parameters():
        parameter.data.copy_(torch.tensor(translated[name]))
