"""Joining the other processes of a run on several hosts."""

import os
import re
from collections.abc import Mapping

from jaxlang.errors import JaxlangError


def _place_on_host(environment: Mapping[str, str]) -> tuple[int, int] | None:
    """This process's rank on its host and the number of processes there, from Slurm or Open MPI."""
    if "OMPI_COMM_WORLD_LOCAL_SIZE" in environment:
        rank, size = (environment[f"OMPI_COMM_WORLD_LOCAL_{name}"] for name in ("RANK", "SIZE"))
        return int(rank), int(size)
    if "SLURM_LOCALID" not in environment:
        return None
    # "2(x3),1" is three nodes of two tasks, then a node of one. It is set by srun, not by sbatch.
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", environment.get("SLURM_STEP_TASKS_PER_NODE", ""))
    sizes = [int(tasks) for tasks, nodes in groups for _ in range(int(nodes or 1))]
    rank_on_node = int(environment["SLURM_LOCALID"])
    return rank_on_node, sizes[int(environment.get("SLURM_NODEID", 0))] if sizes else 1


def local_device_ids(environment: Mapping[str, str]) -> list[int] | None:
    """Which of its visible GPUs a process should use.

    Under a scheduler, JAX would take only the GPU whose index is the process's rank on its host.

    Args:
        environment: The process's environment variables.

    Returns:
        Indices among the visible GPUs, an empty list for all of them, or None to let JAX choose.
    """
    place = _place_on_host(environment)
    if place is None or "JAX_LOCAL_DEVICE_IDS" in environment:
        return None
    rank, neighbours = place
    visible = len(list(filter(None, environment.get("CUDA_VISIBLE_DEVICES", "").split(","))))
    bound = "SLURM_GPUS_PER_TASK" in environment or "SLURM_GPU_BIND" in environment
    on_host = int(environment.get("SLURM_GPUS_ON_NODE", visible))
    if neighbours == 1 or bound or 0 < visible < max(on_host, neighbours):
        return []  # No other process sees these GPUs.
    share = visible // neighbours
    return list(range(rank * share, (rank + 1) * share)) or None


def join_processes(coordinator: str | None, processes: int | None, process_id: int | None) -> None:
    """Connect to the run's other processes. JAX takes an argument that is None from the scheduler.

    Args:
        coordinator: The HOST:PORT at which process 0 listens.
        processes: How many there are.
        process_id: Which one this is, from 0.
    """
    import jax

    # The service would swallow SIGTERM, which must stop the run.
    jax.config.update("jax_enable_preemption_service", False)
    try:
        jax.distributed.initialize(
            coordinator,
            processes,
            process_id,
            local_device_ids(os.environ),
            coordinator_bind_address=coordinator,  # JAX would listen on every interface.
        )
    except (ValueError, TypeError, RuntimeError) as error:
        raise JaxlangError(
            f"cannot join the other processes ({error}); "
            "check --coordinator, --processes and --process-id"
        ) from error
