"""The optimiser and its learning-rate schedule."""

import jax.numpy as jnp
import optax

from jaxlang.config import TrainConfig


def schedule(config: TrainConfig) -> optax.Schedule:
    """The learning rate of `config` as a function of the step, before any halving on a plateau."""
    peak, steps = config.learning_rate, config.steps
    if config.schedule == "one_cycle":
        # Optax divides by zero when the rising phase is shorter than a step.
        return optax.cosine_onecycle_schedule(max(steps, 4), peak)
    # A run cut short of the usual warm-up still has to reach its peak and come down.
    warmup = min(config.warmup_steps, steps // 2)
    final = peak if config.schedule == "plateau" else min(config.final_learning_rate, peak)
    return optax.warmup_cosine_decay_schedule(peak / (warmup + 1), peak, warmup, steps, final)


def optimiser(config: TrainConfig) -> optax.GradientTransformation:
    """The optimiser of `config`: clipping, an adaptive step, and decoupled weight decay."""
    if config.optimiser == "rmsprop":
        adapt = optax.scale_by_rms(config.square_decay, eps_in_sqrt=False, bias_correction=True)
    else:
        adapt = optax.scale_by_adam(b2=config.square_decay)
    chain = optax.chain(
        optax.clip_by_global_norm(config.clip_norm or jnp.inf),
        adapt,
        optax.add_decayed_weights(config.weight_decay),
        optax.scale_by_learning_rate(schedule(config)),
    )
    if config.accumulation > 1:
        return optax.MultiSteps(chain, config.accumulation).gradient_transformation()
    return chain
