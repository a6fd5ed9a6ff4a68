"""A baseline for bigru.py: a Transformer encoder that fills one masked blank a window.

python train.py --config=configs/cloze_transformer.py --config.data.path=corpus/
"""

from jaxlang.config import Config, TransformerClozeConfig, load_config


def get_config() -> Config:
    config = load_config("bigru")
    # Both choices point the model at the blank's neighbours from the start. Without them its
    # attention is uniform for thousands of steps, and it answers a comma for every blank.
    config.model = TransformerClozeConfig(
        width=256, heads=4, depth=4, feed_forward=1024, positions="learned", pooling="attention"
    )
    config.train.learning_rate = 5e-4
    return config
