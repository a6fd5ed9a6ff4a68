"""A baseline for bigru.py: a Transformer encoder that fills one masked blank a window.

python train.py --config=configs/cloze_transformer.py --config.data.path=corpus/
"""

from jaxlang.config import Config, TransformerClozeConfig, load_config


def get_config() -> Config:
    config = load_config("bigru")
    config.model = TransformerClozeConfig(width=256, heads=4, depth=4, feed_forward=1024)
    # With post-LN, the layers collapse to one vector for any input, and every answer is a comma.
    config.model.norm_first = True
    # These two point the model at the blank's neighbours from the start.
    config.model.positions, config.model.pooling = "learned", "attention"
    config.train.learning_rate = 5e-4
    return config
