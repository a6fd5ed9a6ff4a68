"""A scan over time whose one matrix never leaves the chip.

In registers, a tile has a row for each unit and a column for each example. The tensor cores need
64 rows but only 16 columns, so this way round even a small batch spreads over several blocks.
In memory, arrays keep their usual shape of (batch, time, units).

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

from jaxlang.ops.mosaic import (
    CORES,
    OPTIONS,
    SHARED_VALUES,
    TILE,
    as_operand,
    load,
    load_transposed,
    store_transposed,
    swizzled,
)

_LARGEST_CLUSTER = 8
_MOST_UNITS = 128  # Of a block, before its registers run out.

Parts = list[Float[Array, "units columns"]]
# step(multiply, carry, mask, *inputs) gives the next carry, and the parts of each output.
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
    matrix: Float[Array, "outputs inputs"],
    bias: Float[Array, " outputs"] | None,
    mask: Float[Array, "time batch"],
    inputs: Sequence[Float[Array, "batch time _parts"]],
    carried: int,
    output_parts: Sequence[int],
    reverse: bool,
    keep_vectors: bool = True,
) -> list[Float[Array, "batch time _parts"]]:
    """Scan `step` from a zero carry. It calls `multiply(parts)` once, for `matrix @ parts + bias`.

    The step's outputs come back, followed with `keep_vectors` by what was multiplied.
    """
    width, batch, units, columns = plan
    time, depth = len(mask), matrix.shape[1]
    products, factors = len(matrix) // width, depth // width
    keep_vectors |= plan.blocks > 1
    # What a cluster shares is read back in one piece if there is room, or else part by part.
    held = depth if depth * (products * units + columns) <= SHARED_VALUES else width

    def kernel(sources: Any, outputs: Any, scratch: Any) -> None:
        matrix, bias, mask, *inputs = sources
        weights, vector, loaded, gathered, everyone_wrote = scratch
        examples = pl.ds(lax.axis_index("examples") * columns, columns)
        first_unit = lax.axis_index("units") * units

        def own(part: int) -> Any:
            return pl.ds(part * width + first_unit, units)

        def at(visit: Array) -> Array:
            return time - 1 - visit if reverse else visit

        def read(now: Array) -> tuple[Array, list[Parts]]:
            parts = [
                [load_transposed(r.at[examples, now, own(p)]) for p in range(r.shape[2] // width)]
                for r in inputs
            ]
            return load(mask.at[now, examples]), parts

        def share(parts: Parts, now: Array) -> None:
            if keep_vectors:
                plgpu.wait_smem_to_gmem(0, wait_read_only=True)
            slots = [vector.at[p] for p in range(factors)]
            for slot, part in zip(slots, parts, strict=True):
                store_transposed(slot, part)
            plgpu.commit_smem()
            for p, slot in enumerate(slots * keep_vectors):
                plgpu.copy_smem_to_gmem(slot, outputs[-1].at[examples, now, own(p)])
            if plan.blocks > 1:
                plgpu.wait_smem_to_gmem(0)
                plgpu.barrier_arrive(everyone_wrote)
                plgpu.barrier_wait(everyone_wrote)

        def accumulate(now: Array, *totals: Any) -> Parts:
            def add(start: int, tile: Array) -> None:
                right = vector.at[tile].transpose((1, 0))
                for total, rows in zip(totals, weights, strict=True):
                    plgpu.wgmma(total, rows.at[:, pl.ds(start + tile * units, units)], right)

            for start in range(0, depth, held):
                if plan.blocks > 1:
                    plgpu.wgmma_wait(0)
                    for tile in range(held // units):
                        shared = outputs[-1].at[examples, now, pl.ds(start + tile * units, units)]
                        plgpu.copy_gmem_to_smem(shared, vector.at[tile], gathered)
                    plgpu.barrier_wait(gathered)
                # Unrolled, each matmul's addresses would hold registers for the whole scan.
                pl.loop(0, held // units)(partial(add, start))
            return [total[...] for total in totals]

        for p, rows in enumerate(weights):
            plgpu.copy_gmem_to_smem(matrix.at[own(p)], rows, loaded)
            plgpu.barrier_wait(loaded)
        biases = [] if bias is None else [load(bias.at[own(p)]) for p in range(products)]

        def visit(number: Array, state: Any) -> Any:
            carry, (unmasked, given) = state
            ahead, now = [], at(number)

            def multiply(parts: Parts) -> Parts:
                share(parts, now)
                # The next step's inputs travel during the matmul. A fence would wait for them.
                ahead.append(read(at(jnp.minimum(number + 1, time - 1))))
                totals = [plgpu.ACC((units, columns), jnp.float32)] * products
                found = pl.run_scoped(lambda *totals: accumulate(now, *totals), *totals)
                for p, shift in enumerate(biases):
                    found[p] += lax.broadcast_in_dim(
                        shift.astype(jnp.float32), (units, columns), (0,)
                    )
                return found

            unmasked = lax.broadcast_in_dim(unmasked, (units, columns), (1,)) > 0
            carry, emitted = step(multiply, carry, unmasked, *jax.tree.map(as_operand, given))
            for ref, parts in zip(outputs, emitted, strict=False):
                for p, part in enumerate(parts):
                    store_transposed(ref.at[examples, now, own(p)], part)
            return carry, ahead[0]

        zeros = [jnp.zeros((units, columns), jnp.float32)] * carried
        lax.fori_loop(0, time, visit, (zeros, read(at(jnp.int32(0)))))
        plgpu.wait_smem_to_gmem(0)

    scratch = (
        [swizzled((units, depth))] * products,
        swizzled((max(held // units, factors), columns, units)),
        plgpu.Barrier(),
        plgpu.Barrier(num_arrivals=held // units),
        plgpu.ClusterBarrier(collective_axes=("units",)) if plan.blocks > 1 else None,
    )
    results = [
        jax.ShapeDtypeStruct((batch, time, parts * width), matrix.dtype)
        for parts in [*output_parts, *[factors] * keep_vectors]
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
    )([matrix, bias, mask, *inputs])[0]
