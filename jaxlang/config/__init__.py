"""Typed experiment settings. Nothing here imports JAX."""

from jaxlang.config.data import CorpusData, DetectorData, WordData
from jaxlang.config.experiment import Config, from_dict, load_config, to_dict
from jaxlang.config.models import (
    CNNConfig,
    RecurrentClozeConfig,
    RecurrentConfig,
    TransformerClozeConfig,
    TransformerConfig,
)
from jaxlang.config.training import TrainConfig

__all__ = [
    "CNNConfig",
    "Config",
    "CorpusData",
    "DetectorData",
    "RecurrentClozeConfig",
    "RecurrentConfig",
    "TrainConfig",
    "TransformerClozeConfig",
    "TransformerConfig",
    "WordData",
    "from_dict",
    "load_config",
    "to_dict",
]
