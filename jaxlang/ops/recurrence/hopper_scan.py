"""A scan over time whose one matrix never leaves the chip.

Arrays have a row for each unit and a column for each (time, example). The tensor cores need 64
rows but only 16 columns, so this way round even a small batch spreads over several blocks.

A block keeps its units' rows of the matrix in shared memory, and their state in registers. If the
matrix is too large for one block, a cluster divides the units, and its blocks pass each step's
vector to one another through global memory, where the gradient needs it anyway.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu
from jaxtyping import Array, Float

from jaxlang.ops.mosaic import CORES, OPTIONS, SHARED_VALUES, TILE, load, swizzled

_LARGEST_CLUSTER = 8
_MOST_UNITS = 128  # Of a block, before its registers run out.

Parts = list[Float[Array, "units columns"]]
# step(multiply, carry, real, *inputs) gives the next carry, and the parts of each output.
Step = Callable[..., tuple[Parts, Sequence[Parts]]]


class Plan(NamedTuple):
    width: int  # This and the batch are padded to whole blocks.
    batch: int
    units: int  # This and the columns are one block's share.
    columns: int

    @property
    def blocks(self) -> int:
        return self.width // self.units


def plan_scan(width: int, gates: int, batch: int) -> Plan | None:
    """How to divide the work, or None if the matrix fits on no cluster."""
    width += -width % TILE
    units = width if width <= _MOST_UNITS else TILE
    blocks = width // units
    # A cluster's step costs mostly waiting, so it takes more columns once the chip is full.
    columns = 32 if blocks > 1 and batch * blocks > 16 * CORES else 16
    if blocks > _LARGEST_CLUSTER or width * (gates * units + columns) > SHARED_VALUES:
        return None
    return Plan(width, batch + -batch % columns, units, columns)


def resident_scan(
    step: Step,
    plan: Plan,
    matrix: Float[Array, "out*width in*width"],
    bias: Float[Array, " out*width"] | None,
    real: Float[Array, " time*batch"],
    inputs: Sequence[Float[Array, "parts*width time*batch"]],
    carried: int,
    output_parts: Sequence[int],
    reverse: bool,
) -> list[Float[Array, "parts*width time*batch"]]:
    """Scan `step` from a zero carry. It calls `multiply(parts)` once, for `matrix @ parts + bias`.

    The first array that comes back holds what was multiplied, and the others the step's outputs.
    """
    width, batch, units, columns = plan
    time, depth = len(real) // batch, matrix.shape[1]
    products, factors = len(matrix) // width, depth // width
    # What a cluster shares is read back in one piece if there is room, or else part by part.
    held = depth if depth * (products * units + columns) <= SHARED_VALUES else width

    def kernel(sources: Any, results: Any, scratch: Any) -> None:
        matrix, bias, real, *inputs = sources
        multiplied, *outputs = results
        weights, vector, loaded, everyone_wrote = scratch
        first_unit = lax.axis_index("units") * units

        def own(part: int) -> Any:
            return pl.ds(part * width + first_unit, units)

        def at(visit: Array) -> Any:
            moment = time - 1 - visit if reverse else visit
            return pl.ds(moment * batch + lax.axis_index("examples") * columns, columns)

        def read(visit: Array) -> tuple[Array, list[Parts]]:
            now = at(visit)
            parts = [[load(r.at[own(p), now]) for p in range(r.shape[0] // width)] for r in inputs]
            return lax.broadcast_in_dim(load(real.at[now]), (units, columns), (1,)), parts

        def share(parts: Parts, now: Any) -> None:
            plgpu.wait_smem_to_gmem(0, wait_read_only=True)
            slots = [vector.at[pl.ds(p * units, units)] for p in range(factors)]
            for slot, part in zip(slots, parts, strict=True):
                slot[...] = part.astype(slot.dtype)
            plgpu.commit_smem()
            for p, slot in enumerate(slots):
                plgpu.copy_smem_to_gmem(slot, multiplied.at[own(p), now])
            if plan.blocks > 1:
                plgpu.wait_smem_to_gmem(0)
                plgpu.barrier_arrive(everyone_wrote)
                plgpu.barrier_wait(everyone_wrote)

        def accumulate(now: Any, *totals: Any) -> Parts:
            def add(start: int, tile: Array) -> None:
                for total, rows in zip(totals, weights, strict=True):
                    left = rows.at[:, pl.ds(start + tile * TILE, TILE)]
                    plgpu.wgmma(total, left, vector.at[pl.ds(tile * TILE, TILE)])

            for start in range(0, depth, held):
                if plan.blocks > 1:
                    plgpu.wgmma_wait(0)
                    plgpu.copy_gmem_to_smem(multiplied.at[pl.ds(start, held), now], vector, loaded)
                    plgpu.barrier_wait(loaded)
                # Unrolled, each product's addresses would hold registers for the whole scan.
                pl.loop(0, held // TILE)(partial(add, start))
            return [total[...] for total in totals]

        for p, rows in enumerate(weights):
            plgpu.copy_gmem_to_smem(matrix.at[own(p)], rows, loaded)
            plgpu.barrier_wait(loaded)
        biases = [] if bias is None else [load(bias.at[own(p)]) for p in range(products)]

        def visit(number: Array, state: Any) -> Any:
            carry, (is_real, given) = state
            # The next step's inputs travel while this one computes.
            ahead, now = read(jnp.minimum(number + 1, time - 1)), at(number)

            def multiply(parts: Parts) -> Parts:
                share(parts, now)
                totals = [plgpu.ACC((units, columns), jnp.float32)] * products
                found = pl.run_scoped(lambda *totals: accumulate(now, *totals), *totals)
                for p, shift in enumerate(biases):
                    found[p] += lax.broadcast_in_dim(_exact(shift), (units, columns), (0,))
                return found

            carry, emitted = step(multiply, carry, is_real > 0, *jax.tree.map(_exact, given))
            for ref, parts in zip(outputs, emitted, strict=True):
                for p, part in enumerate(parts):
                    ref[own(p), now] = part.astype(ref.dtype)
            return carry, ahead

        zeros = [jnp.zeros((units, columns), jnp.float32)] * carried
        lax.fori_loop(0, time, visit, (zeros, read(jnp.int32(0))))
        plgpu.wait_smem_to_gmem(0)

    scratch = (
        [swizzled((units, depth), columns)] * products,
        swizzled((max(held, factors * units), columns), columns),
        plgpu.Barrier(),
        plgpu.ClusterBarrier(collective_axes=("units",)) if plan.blocks > 1 else None,
    )
    results = [
        jax.ShapeDtypeStruct((parts * width, len(real)), matrix.dtype)
        for parts in (factors, *output_parts)
    ]
    return plgpu.kernel(
        kernel,
        out_type=[results],
        scratch_types=[scratch],
        grid=(batch // columns,),
        grid_names=("examples",),
        cluster=(plan.blocks,),
        cluster_names=("units",),
        compiler_params=OPTIONS,
    )([matrix, bias, real, *inputs])[0]


def _exact(array: Array) -> Array:
    return array.astype(jnp.float32)
