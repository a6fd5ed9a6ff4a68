"""A baseline for bigru.py: an LSTM that reads only the text to the left of the blank.

python train.py --config=configs/lstm.py --config.data.path=corpus/
"""

from jaxlang.config import Config, load_config


def get_config() -> Config:
    config = load_config("bigru")
    config.model.cell = "lstm"
    config.model.direction = "forward"
    return config
