"""A baseline for bigru.py: a Transformer encoder that fills one masked blank a window.

python train.py --config=configs/cloze_transformer.py --config.data.path=corpus/

The full run needs a GPU, and has not been measured. At the small size of the Chinese study in
docs/studies.md, it trains for 52 s on one AMD EPYC core, and fills 12.9% of held-out blanks.
"""

from jaxlang.config import Config, TransformerClozeConfig, load_config


def get_config() -> Config:
    config = load_config("bigru")
    config.model = TransformerClozeConfig(width=256, heads=4, depth=2, feed_forward=512)
    # A deeper post-LN stack collapses to one vector for any input, and always answers a comma.
    config.model.norm_first = True
    # These two point the model at the blank's neighbours from the start.
    config.model.positions, config.model.pooling = "learned", "attention"
    return config
