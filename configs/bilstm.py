"""A baseline for bigru.py: the same model with LSTM cells.

python train.py --config=configs/bilstm.py --config.data.path=corpus/

The full run needs a GPU, and has not been measured. At the small size of the Chinese study in
docs/studies.md, it trains for 27 s on one AMD EPYC core, and fills 17.7% of held-out blanks.
"""

from jaxlang.config import Config, load_config


def get_config() -> Config:
    config = load_config("bigru")
    config.model.cell = "lstm"
    return config
