"""y[b, t] = x[b, t] @ kernel + bias"""

from jaxtyping import Array, Bool, Float

from jaxlang.ops.dispatch import implementation
from jaxlang.ops.embedding import Lookup
from jaxlang.ops.projection import cpu


def project(
    inputs: Lookup,
    kernel: Float[Array, "width out"],
    bias: Float[Array, " out"],
    mask: Bool[Array, "batch time"],
) -> Lookup:
    """The projected sequence. Its values where `mask` is false are unspecified."""
    chosen = implementation()
    if chosen == "cpu" and cpu.skips_enough(inputs, mask):
        return cpu.project(inputs, kernel, bias, mask)
    if chosen != "reference" and inputs.worth_folding():
        return Lookup(inputs.table @ kernel + bias, inputs.tokens)
    return Lookup(inputs.dense() @ kernel + bias)
