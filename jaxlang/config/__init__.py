"""Typed experiment settings. Nothing here imports JAX."""

from jaxlang.config.data import CharacterData, CorpusData, DetectorData, WordData
from jaxlang.config.experiment import Config, from_dict, load_config, to_dict
from jaxlang.config.models import (
    CNNConfig,
    RecurrentClozeConfig,
    RecurrentConfig,
    TransformerClozeConfig,
    TransformerConfig,
)
from jaxlang.config.study import Study, load_study, varied
from jaxlang.config.training import TrainConfig

__all__ = [
    "CNNConfig",
    "CharacterData",
    "Config",
    "CorpusData",
    "DetectorData",
    "RecurrentClozeConfig",
    "RecurrentConfig",
    "Study",
    "TrainConfig",
    "TransformerClozeConfig",
    "TransformerConfig",
    "WordData",
    "from_dict",
    "load_config",
    "load_study",
    "to_dict",
    "varied",
]
