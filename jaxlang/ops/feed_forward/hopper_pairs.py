"""A sum over all pairs of rows from two sides, whose table of pairs never leaves the chip.

A block keeps one tile of its own side, and the other side's tiles stream past it.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from jaxtyping import Array, Float, Int

from jaxlang.ops.mosaic import CORES, OPTIONS, TILE, load, swizzled

_MOST_SHARES, _STAGES = 8, 2
_PAIRS = TILE, TILE

Tiles = list[Float[Array, "own other"]]


class Side(NamedTuple):
    """Rows and widths are padded to whole tiles."""

    matrices: Sequence[Float[Array, "rows width"]]
    vectors: dict[str, Array]
    used: Int[Array, ""]  # Tiles past this many rows are skipped.


def sum_over_pairs(
    weigh: Callable[..., Tiles], own: Side, other: Side, onto: Sequence[int], row_sums: bool = False
) -> list[Array]:
    """`weigh(scores, **vectors)[i] @ other.matrices[onto[i]]` for each i, in float32.

    `scores[i]` is `own.matrices[i] @ other.matrices[i].T`, and both sides' vectors are spread to
    that shape. With `row_sums`, the sum of each row of the first weights comes last.
    """
    rows, width = own.matrices[0].shape
    # Where the own side cannot fill the chip, several blocks share the other side.
    shares = max(1, min(_MOST_SHARES, 2 * CORES * TILE // rows, len(other.matrices[0]) // TILE))

    def kernel(sources: Any, results: Any, scratch: Any) -> None:
        (own, other), (kept, passing, kept_arrived, arrived) = sources, scratch
        share, first = lax.axis_index("shares"), lax.axis_index("rows") * TILE
        tiles = (other.used[0] + TILE - 1) // TILE
        visits = jnp.where(first < own.used[0], (tiles - share + shares - 1) // shares, 0)

        def at(visit: Array | int) -> Any:
            return pl.ds((visit * shares + share) * TILE, TILE)

        def fetch(visit: Array | int) -> None:
            @pl.when(visit < visits)
            def _() -> None:
                for source, slots in zip(other.matrices, passing, strict=True):
                    slot = visit % _STAGES
                    plgpu.copy_gmem_to_smem(source.at[at(visit)], slots.at[slot], arrived.at[slot])

        def spread(vectors: dict[str, Any], where: Any, axis: int) -> dict[str, Array]:
            found = {name: load(vector.at[where]) for name, vector in vectors.items()}
            return {name: lax.broadcast_in_dim(v, _PAIRS, (axis,)) for name, v in found.items()}

        for source, tile in zip(own.matrices, kept, strict=True):
            plgpu.copy_gmem_to_smem(source.at[pl.ds(first, TILE)], tile, kept_arrived)
        for visit in range(_STAGES):
            fetch(visit)
        fixed = spread(own.vectors, pl.ds(first, TILE), 0)
        plgpu.barrier_wait(kept_arrived)

        def accumulate(*totals: Any) -> None:
            def visit(number: Array, sums: Array) -> Array:
                vectors = fixed | spread(other.vectors, at(number), 1)
                plgpu.barrier_wait(arrived.at[number % _STAGES])
                theirs = [slots.at[number % _STAGES] for slots in passing]

                def score(*scores: Any) -> Tiles:
                    for total, left, right in zip(scores, kept, theirs, strict=False):
                        plgpu.wgmma(total, left, right.transpose((1, 0)))
                    return [total[...] for total in scores]

                scores = pl.run_scoped(score, *[plgpu.ACC(_PAIRS, jnp.float32)] * len(kept))
                weights = weigh(scores, **vectors)
                for total, left, right in zip(totals, weights, onto, strict=True):
                    plgpu.wgmma(total, left.astype(jnp.bfloat16), theirs[right])
                plgpu.wgmma_wait(0)
                fetch(number + _STAGES)
                return sums + weights[0].sum(1) if row_sums else sums

            sums = lax.fori_loop(0, visits, visit, jnp.zeros(TILE, jnp.float32))
            found = [total[...] for total in totals] + [sums] * row_sums
            for result, total in zip(results, found, strict=True):
                result[share, pl.ds(first, TILE)] = total

        pl.run_scoped(accumulate, *[plgpu.ACC((TILE, width), jnp.float32)] * len(onto))

    scratch = (
        [swizzled((TILE, width))] * len(own.matrices),
        [swizzled((_STAGES, TILE, width))] * len(other.matrices),
        plgpu.Barrier(num_arrivals=len(own.matrices)),
        plgpu.Barrier(num_arrivals=len(other.matrices), num_barriers=_STAGES),
    )
    shapes = [(shares, rows, width)] * len(onto) + [(shares, rows)] * row_sums
    parts = plgpu.kernel(
        kernel,
        out_type=[[jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]],
        scratch_types=[scratch],
        grid=(shares, rows // TILE),
        grid_names=("shares", "rows"),
        compiler_params=OPTIONS,
    )([side._replace(used=side.used[None]) for side in (own, other)])[0]
    return [part.sum(0) for part in parts]
