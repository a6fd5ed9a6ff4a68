"""A baseline for bigru.py: the same model with LSTM cells.

python train.py --config=configs/bilstm.py --config.data.path=corpus/
"""

from jaxlang.config import Config, load_config


def get_config() -> Config:
    config = load_config("bigru")
    config.model.cell = "lstm"
    return config
