"""The references, rewritten with jaxlang's own optimisations where plain PyTorch can say them.

Each method replaces a reference's `pooled`, on the same parameters and with the same result.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.pytorch.references import CNN, BiGRUCloze, Recurrent, Transformer, pool
from jaxlang.data.vocabulary import PAD

_EXCLUDED = -1e30
_ONE_HOT_LIMIT = 512
# Rows to a group, on a CPU and on a GPU.
_GROUP_ROWS = {
    CNN: (512, 16_384),
    Recurrent: (512, 16_384),
    Transformer: (64, 4_096),
    BiGRUCloze: (1_024, 8_192),
}


def look_up(table: Tensor, tokens: Tensor) -> Tensor:
    """On a GPU, a small table's gradient is faster as a matmul than as a scatter."""
    if table.is_cuda and table.requires_grad and len(table) <= _ONE_HOT_LIMIT:
        rows = torch.arange(len(table) + -len(table) % 8, device=table.device)
        padded = functional.pad(table, (0, 0, 0, len(rows) - len(table)))
        return (tokens[..., None] == rows).to(table.dtype) @ padded
    return functional.embedding(tokens, table)


def scaled_table(embedding: nn.Embedding) -> Tensor:
    return embedding.weight * embedding.embedding_dim**0.5


class Dropout(nn.Dropout):
    """On a CPU, one 64-bit random number decides four elements."""

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cuda or not self.training or not self.p or torch.compiler.is_compiling():
            return super().forward(x)
        bits = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.int16)[: x.numel()].view(x.shape) >= int((self.p - 0.5) * 2**16)
        return x * kept.view(torch.uint8).to(x.dtype).mul_(1 / (1 - self.p))


def weights_only(model: nn.Module, name: str, compute: Callable[[], Any]) -> Any:
    """`compute()`, which prediction needs only once."""
    if model.training:
        return compute()
    if name not in model.computed:
        model.computed[name] = compute()
    return model.computed[name]


def by_length(pooled: Callable[[Tensor], Tensor], rows: int, tokens: Tensor, _: None) -> Tensor:
    """Groups of rows of similar length, each cut to its longest."""
    lengths = (tokens != PAD).sum(1)
    if len(tokens) <= rows:
        return pooled(tokens[:, : int(lengths.max())].contiguous())
    lengths, order = lengths.sort()
    longest = [int(part[-1]) for part in lengths.cpu().split(rows)]
    groups = zip(order.split(rows), longest, strict=True)
    return torch.cat([pooled(tokens[group, :end]) for group, end in groups])[order.argsort()]


def _joined(layer: nn.ModuleList) -> tuple[Tensor, Tensor]:
    """All widths as one kernel of shape (filters, taps, inputs), and their biases."""
    widths = [conv.kernel_size[0] for conv in layer]
    before, after = (max(widths) - 1) // 2, max(widths) // 2
    kernels = [
        functional.pad(conv.weight, (before - (width - 1) // 2, after - width // 2))
        for conv, width in zip(layer, widths, strict=True)
    ]
    return torch.cat(kernels).transpose(1, 2).contiguous(), torch.cat([c.bias for c in layer])


def _channels_last(x: Tensor, kernel: Tensor) -> Tensor:
    images, filters = (array[:, None].permute(0, 3, 1, 2) for array in (x, kernel))
    found = functional.conv2d(images, filters, padding=(0, kernel.shape[1] // 2))
    return found.permute(0, 2, 3, 1).squeeze(1)[:, -x.shape[1] :]


def _one_matmul(x: Tensor, kernel: Tensor) -> Tensor:
    taps, time = kernel.shape[1], x.shape[1]
    x = functional.pad(x, (0, 0, (taps - 1) // 2, taps // 2))
    windows = torch.cat([x[:, tap : tap + time] for tap in range(taps)], -1)
    return functional.linear(windows, kernel.flatten(1))


def _highest(responses: Tensor, mask: Tensor) -> tuple[Tensor, Tensor | None]:
    """The maximum over time. Its position, where there is one, indexes time."""
    masked = responses + torch.where(mask, 0, _EXCLUDED)[..., None].to(responses.dtype)
    if masked.is_cuda or torch.compiler.is_compiling():
        return masked.max(1)
    # PyTorch vectorises pooling over channels-last images, and not `max` over a middle axis.
    images = masked[:, None].permute(0, 3, 1, 2)
    found = functional.max_pool2d(images, (1, mask.shape[1]), return_indices=True)
    return found[0].flatten(1), found[1].flatten(1)


def _convolved(convolve: Callable[..., Tensor], model: CNN, tokens: Tensor, _: Any = None) -> Any:
    """The bias and the ReLU come after the maximum, where there is less to do."""
    mask = tokens != PAD
    layers = weights_only(model, "kernels", lambda: list(map(_joined, model.layers)))
    x = look_up(weights_only(model, "table", lambda: scaled_table(model.embedding)), tokens)
    for kernel, bias in layers[:-1]:
        x = (convolve(x * mask[..., None], kernel) + bias).relu()
    kernel, bias = layers[-1]
    x = convolve(x * mask[..., None], kernel)
    if model.config.pooling != "max":
        return pool(model.config.pooling, (x + bias).relu(), mask)
    return ((_highest(x, mask)[0] if model.training else _max(x, mask)) + bias).relu()


def _max(responses: Tensor, mask: Tensor) -> Tensor:
    return (responses + torch.where(mask, 0, _EXCLUDED)[..., None].to(responses.dtype)).amax(1)


def _folded(model: CNN, tokens: Tensor, _: Any = None) -> Tensor:
    """Each tap is a table to look tokens up in, and only a filter's best window has a gradient."""

    def fold() -> tuple[Tensor, Tensor]:
        kernel, bias = _joined(model.layers[0])
        table = functional.pad(scaled_table(model.embedding)[1:], (0, 0, 1, 0))  # PAD is 0.
        return torch.einsum("vw,ftw->tvf", table, kernel).contiguous(), bias

    (tables, bias), mask = weights_only(model, "tables", fold), tokens != PAD
    (taps, size, filters), table = tables.shape, tables.flatten(0, 1)
    margined = functional.pad(tokens, ((taps - 1) // 2, taps // 2))
    windows = margined.unfold(1, taps, 1) + size * torch.arange(taps, device=tokens.device)
    if torch.compiler.is_compiling():
        responses = sum(functional.embedding(rows, table.detach()) for rows in windows.unbind(2))
    else:
        responses = functional.embedding_bag(windows.flatten(0, 1), table.detach(), mode="sum")
    responses = responses.view(*tokens.shape, filters)
    if not model.training:
        return (_max(responses, mask) + bias).relu()
    best = windows.gather(1, _highest(responses, mask)[1][..., None].expand(-1, -1, taps))
    chosen = table.float().gather(0, best.transpose(1, 2).flatten(0, 1))
    return (chosen.view(-1, taps, filters).sum(1).to(bias.dtype) + bias).relu()


def _gru_cell(inputs: Tensor, hidden: Tensor, state: Tensor, mask: Tensor) -> Tensor:
    width = state.shape[-1]
    (gates, new), (gates_hidden, new_hidden) = (x.split(2 * width, -1) for x in (inputs, hidden))
    reset, update = (gates + gates_hidden).sigmoid().chunk(2, -1)
    return torch.where(mask, new.addcmul(reset, new_hidden).tanh().lerp(state, update), state)


def _looped(cell: Callable[..., Tensor], encoder: nn.Module, tokens: Tensor, _: Any) -> Tensor:
    """A GRU whose input projection is applied to the table, with both directions in one matmul."""
    sides = [[getattr(encoder.rnn, n) for n in names] for names in encoder.rnn._all_weights]

    def prepare(rows: Tensor | slice = slice(None)) -> tuple[list[Tensor], Tensor, Tensor]:
        table = scaled_table(encoder.embedding)[rows]
        tables = [functional.linear(table, weight, bias) for weight, _, bias, _ in sides]
        kernels = torch.stack([side[1].T for side in sides])
        return tables, kernels, torch.stack([side[3][None] for side in sides])

    index, size = tokens.T, encoder.embedding.num_embeddings
    if encoder.training and size > _ONE_HOT_LIMIT and not tokens.is_cuda:
        distinct, index = index.unique(return_inverse=True)
        tables, kernels, biases = prepare(distinct)
    else:
        tables, kernels, biases = weights_only(encoder, "weights", prepare)
    orders = [lambda steps: steps, lambda steps: steps.flip(0)][: len(sides)]
    index = torch.stack([order(index) + i * len(tables[0]) for i, order in enumerate(orders)], 1)
    masks = torch.stack([order(tokens.T != PAD) for order in orders], 1)[..., None]
    table = weights_only(encoder, "table", lambda: torch.cat(tables))
    # Prediction looks each step up as it is needed, and keeps no array of them all.
    steps = look_up(table, index) if encoder.training else map(partial(look_up, table), index)
    states = [table.new_zeros(len(sides), len(tokens), kernels.shape[1])]
    for inputs, mask in zip(steps, masks.unbind(), strict=True):
        states.append(cell(inputs, biases.baddbmm(states[-1], kernels), states[-1], mask))
    outputs = [order(x) for order, x in zip(orders, torch.stack(states[1:]).unbind(1), strict=True)]
    return (torch.cat(outputs, -1) if len(outputs) > 1 else outputs[0]).transpose(0, 1)


def _attended(unpad: bool, model: Transformer, tokens: Tensor, _: Any = None) -> Tensor:
    """Fused attention. With `unpad`, every other layer sees only the real tokens."""
    mask, (batch, time) = tokens != PAD, tokens.shape
    table = weights_only(model, "table", lambda: scaled_table(model.embedding))
    x = (look_up(table, tokens) + scaled_table(model.positions)[:time]).flatten(0, 1)
    if unpad:
        # A fixed number of rows keeps the shapes static; the spare ones are padding.
        order = mask.flatten().byte().argsort(descending=True, stable=True)
        kept = order[: model.most_tokens or int(mask.sum())]
        x = x.index_select(0, kept)

    def padded(rows: Tensor) -> Tensor:
        full = rows.new_zeros(batch * time, rows.shape[1]) if unpad else None
        return (full.index_copy(0, kept, rows) if unpad else rows).view(batch, time, -1)

    for layer in model.encoder.layers:
        attention = layer.self_attn
        projected = padded(functional.linear(x, attention.in_proj_weight, attention.in_proj_bias))
        heads = projected.view(batch, time, 3, attention.num_heads, -1).permute(2, 0, 3, 1, 4)
        rate = attention.dropout * model.training
        found = functional.scaled_dot_product_attention(*heads, mask[:, None, None], rate)
        found = found.transpose(1, 2).reshape(batch * time, -1)
        found = found.index_select(0, kept) if unpad else found
        x = layer.norm1(x + layer.dropout1(attention.out_proj(found)))
        x = layer.norm2(x + layer.dropout2(layer.linear2(layer.dropout(layer.linear1(x).relu_()))))
    return pool(model.pooling, padded(x), mask)


def tune(model: nn.Module, mix: set[str], most_tokens: int = 0) -> None:
    """Apply the mix's methods to a reference. No batch has more real tokens than `most_tokens`."""
    for module in list(model.modules()):
        module.computed = {}
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, Dropout(child.p))
    methods = {
        "channels_last": partial(_convolved, _channels_last),
        "matmul": partial(_convolved, _one_matmul),
        "fold": _folded,
        "sdpa": partial(_attended, False),
        "unpad": partial(_attended, True),
    }
    for name in mix & methods.keys():
        model.pooled = partial(methods[name], model)
    model.most_tokens = 0 if "group" in mix else most_tokens
    # Groups vary in shape, so what they share is compiled once for any size.
    dynamic = partial(torch.compile, dynamic=True) if mix >= {"group", "compile"} else lambda f: f
    if "loop" in mix:
        model.encoder.forward = partial(_looped, dynamic(_gru_cell), model.encoder)
    if "group" in mix:
        rows = _GROUP_ROWS[type(model)][next(model.parameters()).is_cuda]
        pooled = model.pooled if "loop" in mix else dynamic(model.pooled)
        model.pooled = partial(by_length, pooled, rows)
