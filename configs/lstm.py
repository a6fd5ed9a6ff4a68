"""A baseline for bigru.py: an LSTM that reads only the text to the left of the blank.

python train.py --config=configs/lstm.py --config.data.path=corpus/

The full run needs a GPU, and has not been measured. At the small size of the Chinese study in
docs/studies.md, it trains for 12 s on one AMD EPYC core, and fills 10.0% of held-out blanks.
"""

from jaxlang.config import Config, load_config


def get_config() -> Config:
    config = load_config("bigru")
    config.model.cell = "lstm"
    config.model.direction = "forward"
    return config
