"""Settings for the optimiser and the loop. A step is one update of the weights."""

from dataclasses import dataclass

from jaxlang.config.fields import Section, amount, count, one_of, share


@dataclass(slots=True)
class TrainConfig(Section):
    """How a model is trained. docs/configs.md describes each field."""

    kind = "train"

    steps: int = count(30_000)
    batch_size: int = count(64)
    accumulation: int = count(1)  # Batches a step.
    precision: str = one_of("auto", "float32", "bfloat16")

    optimiser: str = one_of("adamw", "rmsprop")
    learning_rate: float = amount(1e-3)
    weight_decay: float = amount(0.01)
    square_decay: float = share(0.999)  # Of the running mean of squared gradients.
    clip_norm: float = amount(5.0)  # 0 turns clipping off.

    schedule: str = one_of("cosine", "plateau", "one_cycle")
    warmup_steps: int = count(500, least=0)
    final_learning_rate: float = amount(1e-5)
    plateau_patience: int = count(2)  # Evaluations without gain before the rate halves.

    log_every: int = count(500)
    eval_every: int = count(3_000)
    patience: int = count(5, least=0)  # Evaluations without gain before stopping; 0 never stops.
    steps_per_call: int = count(100)
    debug_nans: bool = False

    init_from: str = ""  # A run, a model file or a shipped model's name, to fine-tune.
