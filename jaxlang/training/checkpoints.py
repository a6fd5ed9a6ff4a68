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

from jaxlang.errors import JaxlangError
from jaxlang.training.history import History
from jaxlang.training.step import TrainState

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_KEPT = 2


def _named(state: TrainState) -> dict[str, Any]:
    leaves = jax.tree.leaves_with_path(state)
    return {jax.tree_util.keystr(path, simple=True, separator="-"): leaf for path, leaf in leaves}


class Checkpoints:
    """A folder of the last two checkpoints, each in a subfolder named after its step."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        # The leader saves and restores by itself, and must not wait for other processes.
        alone = ocp.options.MultiprocessingOptions(active_processes={0})
        registry = ocp.handlers.DefaultCheckpointHandlerRegistry()
        arrays = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
        notes = ocp.JsonCheckpointHandler(multiprocessing_options=alone)
        for arguments in (ocp.args.PyTreeSave, ocp.args.PyTreeRestore):
            registry.add("state", arguments, arrays)
        for arguments in (ocp.args.JsonSave, ocp.args.JsonRestore):
            registry.add("notes", arguments, notes)
        handler = ocp.CompositeCheckpointHandler(
            composite_options=ocp.CompositeOptions(alone), handler_registry=registry
        )
        self._checkpointer = ocp.Checkpointer(handler, multiprocessing_options=alone)

    def steps(self) -> list[int]:
        """Newest first. Orbax writes under another name until a checkpoint is whole."""
        names = (path.name for path in self.folder.glob("*"))
        return sorted(map(int, filter(str.isdigit, names)), reverse=True)

    def path(self, step: int) -> Path:
        return self.folder / str(step)

    @contextmanager
    def saving(self, step: int) -> Iterator[None]:
        """Says what a failure to write any of the run's files leaves standing."""
        try:
            yield
        # TensorStore reports a full disk as a ValueError.
        except (OSError, ValueError, JaxlangError) as error:
            raise JaxlangError(
                f"{self.folder.parent}: cannot save step {step} (is the disk full?); "
                "earlier checkpoints are intact, and the same command resumes from them"
            ) from error

    def save(self, state: TrainState, history: History) -> None:
        # As host arrays, which restore on any number of devices.
        arrays = {name: np.asarray(leaf) for name, leaf in _named(state).items()}
        notes = {"format_version": FORMAT_VERSION, "history": dataclasses.asdict(history)}
        parts = ocp.args.Composite(
            state=ocp.args.PyTreeSave(arrays), notes=ocp.args.JsonSave(notes)
        )
        with self.saving(history.step):
            self.folder.mkdir(exist_ok=True)
            self._checkpointer.save(self.path(history.step), parts, force=True)
        # Any checkpoint past this one was found damaged when the run resumed.
        kept = [step for step in self.steps() if step <= history.step][:_KEPT]
        for step in set(self.steps()) - set(kept):
            shutil.rmtree(self.path(step))

    def restore(self, fresh: TrainState) -> tuple[TrainState, History]:
        """The newest checkpoint that can be read, or `fresh` where none was ever saved."""
        for step in self.steps():
            try:
                return self._read(step, fresh)
            except JaxlangError:
                raise
            except Exception:  # Orbax raises a bare Exception for a damaged array.
                logger.warning("%s is damaged; trying the checkpoint before it", self.path(step))
        if self.steps():
            raise JaxlangError(f"{self.folder}: every checkpoint is damaged; use a new run folder")
        return fresh, History()

    def _read(self, step: int, fresh: TrainState) -> tuple[TrainState, History]:
        parts = ocp.args.Composite(state=ocp.args.PyTreeRestore(), notes=ocp.args.JsonRestore())
        saved = self._checkpointer.restore(self.path(step), parts)
        if saved.notes["format_version"] > FORMAT_VERSION:
            raise JaxlangError(
                f"{self.path(step)} comes from a newer jaxlang; upgrade to resume it"
            )
        leaves = [saved.state[name] for name in _named(fresh)]
        state = jax.tree.unflatten(jax.tree.structure(fresh), leaves)
        return state, History(**saved.notes["history"])
