"""Finding the operation that first gives NaN."""

import traceback
from pathlib import Path

import jax

from jaxlang.ops import plain_forms
from jaxlang.training.step import Stepper, TrainState

_PACKAGE = Path(__file__).parents[1]


def first_invalid_operation(stepper: Stepper, state: TrainState, drawn: jax.Array) -> str:
    """Replay one step an operation at a time.

    Args:
        stepper: The run's.
        state: The state before the step.
        drawn: The step's batches.

    Returns:
        The first operation that gives NaN and its line of source, in words.
    """
    try:
        with plain_forms(), jax.disable_jit(), jax.debug_nans(True):
            for batch in drawn:
                state, _ = stepper.step(state, stepper.device_data, batch)
    except FloatingPointError as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)][-1]
        place = Path(ours.filename).relative_to(_PACKAGE.parent)
        return f"{str(error).splitlines()[0]}, at {place}:{ours.lineno} in {ours.name}"
    return "no operation gave NaN when the step was replayed, so a value overflowed to infinity"
