"""What the trainer asks of a task."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from jaxlang.config import Config
from jaxlang.data.vocabulary import NO_CHARACTERS, Vocabulary
from jaxlang.models.saved import construct
from jaxlang.weights import ModelFile


class Task(ABC):
    """One problem's data, loss and metrics.

    Args:
        config: The experiment. `self.config` has its automatic settings filled in from the data.
        known: The vocabulary of a model to fine-tune, whose characters keep their tokens.
    """

    unit: ClassVar[str]  # What an example is called.
    vocabulary: Vocabulary
    labels: tuple[str, ...] = ()
    fingerprint: str  # Changes when the data does.
    device_data: Any = None  # Arrays that stay on the device for the whole run.

    def __init__(self, config: Config, known: Vocabulary = NO_CHARACTERS) -> None:
        self.config, self.known = config, known

    def new_model(self, key: PRNGKeyArray) -> Any:
        """The config's model for this data, with random weights from `key`."""
        return construct(self.config, len(self.vocabulary), len(self.labels), key)

    @abstractmethod
    def draw(self, numbers: np.ndarray, seed: int) -> np.ndarray:
        """Fetch training examples, as a pure function of the arguments.

        Args:
            numbers: For each example, how many come before it in the run. They are ascending.
            seed: The run's, which decides the order of the data.

        Returns:
            The examples, or their indices in `device_data`.
        """

    @abstractmethod
    def loss(
        self, model: Any, device_data: Any, drawn: Array, key: PRNGKeyArray
    ) -> tuple[Float[Array, ""], Float[Array, ""]]:
        """The mean loss and accuracy of `model` on `drawn`, one batch from `draw`."""

    @abstractmethod
    def validate(self, model: Any) -> dict[str, float]:
        """The `loss`, `accuracy` and any other metrics of `model` on the validation set."""

    @abstractmethod
    def score(self, metrics: dict[str, float]) -> float:
        """The number in the validation `metrics` that early stopping watches. Higher is better."""

    @abstractmethod
    def evaluate_held_out(self, model: Any) -> dict[str, Any]:
        """The full evaluation of `model`, as JSON values, on data that training did not see."""

    @abstractmethod
    def prediction_rate(self, model: Any) -> float:
        """The words or characters that `model` predicts in a second, in large batches."""

    def finish(self, model: Any, file: ModelFile) -> ModelFile:
        """What to keep in place of `file`, which holds the best `model`, once training is over."""
        return file

    @classmethod
    @abstractmethod
    def evaluate_file(
        cls, model: Any, file: ModelFile, path: Path, encoding: str
    ) -> dict[str, Any]:
        """Evaluate `model`, from `file`, on the user's data at `path`, with no training data."""
