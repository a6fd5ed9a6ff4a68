"""Saving and restoring a run's state with Orbax."""

import dataclasses
import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax
import numpy as np
import orbax.checkpoint as ocp
from orbax.checkpoint.checkpoint_managers import AnyPreservationPolicy, CustomSteps, LatestN

from jaxlang.errors import JaxlangError
from jaxlang.training.history import History
from jaxlang.training.step import TrainState
from jaxlang.weights import checksum

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def _named(state: TrainState) -> dict[str, Any]:
    leaves = jax.tree.leaves_with_path(state)
    return {jax.tree_util.keystr(path, simple=True, separator="-"): leaf for path, leaf in leaves}


@contextmanager
def saving(run: Path, step: int) -> Iterator[None]:
    """Says what a failure to write any file of the run in `run` at `step` leaves standing."""
    try:
        yield
    except (OSError, ValueError) as error:  # TensorStore reports a full disk as a ValueError.
        raise JaxlangError(
            f"{run}: cannot save step {step} (is the disk full?); "
            "earlier checkpoints are intact, and the same command resumes from them"
        ) from error


def _adopt_unmerged(arrays: Path) -> None:
    """An OCDBT checkpoint whose merge found no files is whole, but a folder too deep."""
    own = arrays / "ocdbt.process_0"
    if own.is_dir() and not (arrays / "manifest.ocdbt").exists():
        shutil.copytree(own, arrays, dirs_exist_ok=True)


class _Manager(ocp.CheckpointManager):
    def reached_preemption(self, step: int) -> bool:
        # The loop handles SIGTERM. Orbax 0.11 would ask JAX's preemption service even if it is off.
        return False


class _ArraysHandler(ocp.PyTreeCheckpointHandler):
    def finalize(self, directory: Any) -> None:
        """Orbax would merge OCDBT files here, and warn at each save that there are none."""


class Checkpoints:
    """The last two checkpoints and the best one, each in a subfolder named after its step."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()

    def _manager(self, best_step: int = 0) -> ocp.CheckpointManager:
        # The leader saves and restores by itself, and must not wait for other processes.
        alone = ocp.options.MultiprocessingOptions(active_processes={0})
        options = ocp.CheckpointManagerOptions(
            preservation_policy=AnyPreservationPolicy([LatestN(2), CustomSteps([best_step])]),
            enable_async_checkpointing=False,
            multiprocessing_options=alone,
            create=False,
            save_root_metadata=False,
            lightweight_initialize=True,
        )
        # Saving as OCDBT globs the folder's path unescaped, which fails under "[2026] thesis".
        arrays = _ArraysHandler(use_ocdbt=False, multiprocessing_options=alone)
        notes = ocp.JsonCheckpointHandler(multiprocessing_options=alone)
        registry = ocp.handlers.DefaultCheckpointHandlerRegistry()
        for arguments in (ocp.args.PyTreeSave, ocp.args.PyTreeRestore):
            registry.add("state", arguments, arrays)
        for arguments in (ocp.args.JsonSave, ocp.args.JsonRestore):
            registry.add("notes", arguments, notes)
        return _Manager(self.folder, options=options, handler_registry=registry)

    def steps(self) -> list[int]:
        """The steps that have a checkpoint, newest first."""
        with self._manager() as manager:
            return sorted(manager.all_steps(), reverse=True)

    def path(self, step: int) -> Path:
        """The folder of the checkpoint at `step`."""
        return self.folder / str(step)

    def save(self, state: TrainState, history: History) -> None:
        """Save `state` at `history.step`, then delete the checkpoints that are no longer kept."""
        # As host arrays, which restore on any number of devices.
        arrays = {name: np.asarray(leaf) for name, leaf in _named(state).items()}
        notes = {
            "format_version": FORMAT_VERSION,
            "history": dataclasses.asdict(history),
            "checksums": {name: checksum(array) for name, array in arrays.items()},
        }
        parts = ocp.args.Composite(
            state=ocp.args.PyTreeSave(arrays), notes=ocp.args.JsonSave(notes)
        )
        with saving(self.folder.parent, history.step), self._manager(history.best_step) as manager:
            self.folder.mkdir(exist_ok=True)
            # A checkpoint at or past this step was found damaged when the run resumed.
            for damaged in [step for step in manager.all_steps() if step >= history.step]:
                manager.delete(damaged)
            manager.save(history.step, args=parts, force=True)

    def restore(self, step: int, like: TrainState) -> tuple[TrainState, History] | None:
        """The checkpoint at `step`, in the structure of `like`, or None if it is damaged."""
        parts = ocp.args.Composite(state=ocp.args.PyTreeRestore(), notes=ocp.args.JsonRestore())
        try:
            _adopt_unmerged(self.path(step) / "state")
            with self._manager() as manager:
                saved = manager.restore(step, args=parts)
            if saved.notes["format_version"] > FORMAT_VERSION:
                raise JaxlangError(
                    f"{self.path(step)} comes from a newer jaxlang; upgrade to resume it"
                )
            for name, expected in saved.notes.get("checksums", {}).items():
                if checksum(saved.state[name]) != expected:
                    raise ValueError(f"{name} fails its checksum")
            leaves = [saved.state[name] for name in _named(like)]
            state = jax.tree.unflatten(jax.tree.structure(like), leaves)
            return state, History(**saved.notes["history"])
        except JaxlangError:
            raise
        except Exception:  # Orbax raises a bare Exception for a damaged array.
            logger.warning("%s is damaged; skipping it", self.path(step))
            return None
