"""Typed experiment settings. Nothing here imports JAX."""

from jaxlang.config.data import WordData
from jaxlang.config.experiment import Config, from_dict, load_config, to_dict
from jaxlang.config.models import CNNConfig, RecurrentConfig, TransformerConfig
from jaxlang.config.training import TrainConfig

__all__ = [
    "CNNConfig",
    "Config",
    "RecurrentConfig",
    "TrainConfig",
    "TransformerConfig",
    "WordData",
    "from_dict",
    "load_config",
    "to_dict",
]
