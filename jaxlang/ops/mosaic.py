"""What the kernels assume of the chip and of its compiler."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental.pallas import mosaic_gpu as plgpu
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun, primitives

CORES = 132
TILE = 64  # The rows of a tensor-core product.
SHARED_VALUES = 226 * 1024 // 2  # In bfloat16. A block has 227 KB, and barriers need a little.
OPTIONS = plgpu.CompilerParams(
    approx_math=True, lowering_semantics=plgpu.LoweringSemantics.Warpgroup
)


def swizzled(shape: tuple[int, ...], span: int = 64) -> Any:
    """Shared memory as the tensor cores read it. Both sides of a product need the same `span`."""
    transforms = plgpu.TilingTransform((8, span)), plgpu.SwizzleTransform(2 * span)  # type: ignore[abstract]
    return plgpu.SMEM(shape, jnp.bfloat16, transforms=transforms)


def load(source: Any) -> Any:
    """From global memory straight to registers."""
    return plgpu.load(source, optimized=False)


def store(target: Any, value: Any) -> None:
    """From registers to memory."""
    # From JAX 0.12, a plain store to global memory must fill whole cache lines.
    if hasattr(plgpu, "store") and target.memory_space != plgpu.SMEM:
        plgpu.store(target, value, optimized=False)
    else:
        target[...] = value


def load_transposed(source: Any) -> Any:
    """`source.T` from global memory. It may still be on its way until `as_operand` is called."""
    return plgpu.layout_cast(load(source.transpose((1, 0))), plgpu.Layout.WGMMA_TRANSPOSED)


def as_operand(tile: Any) -> Any:
    """In float32, laid out across the registers as a matmul's result is."""
    return plgpu.layout_cast(tile, plgpu.Layout.WGMMA).astype(jnp.float32)


def store_transposed(target: Any, tile: Any) -> None:
    """`target[...] = tile.T`"""
    tile = plgpu.layout_cast(tile.astype(target.dtype), plgpu.Layout.WGMMA)
    store(target.transpose((1, 0)), plgpu.layout_cast(tile, plgpu.Layout.WGMMA_TRANSPOSED))


def pull_back(function: Callable[..., Any], primals: Sequence[Any], cotangents: Any) -> Any:
    """`jax.vjp`, with plain additions for the `add_any` that Mosaic GPU cannot compile."""
    traced, shapes = jax.make_jaxpr(
        lambda primals, cotangents: jax.vjp(function, *primals)[1](cotangents), return_shape=True
    )(primals, cotangents)
    equations = [
        e.replace(primitive=lax.add_p) if e.primitive is primitives.add_jaxvals_p else e
        for e in traced.jaxpr.eqns
    ]
    plain = ClosedJaxpr(traced.jaxpr.replace(eqns=equations), traced.consts)
    leaves = jaxpr_as_fun(plain)(*jax.tree.leaves((primals, cotangents)))
    return jax.tree.unflatten(jax.tree.structure(shapes), leaves)
