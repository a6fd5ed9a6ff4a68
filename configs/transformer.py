"""The reference Transformer encoder on 20 languages.

python train.py --config=configs/transformer.py

On one AMD EPYC core this takes 37 minutes, and names 73.4% of the test words.
"""

from jaxlang.config import Config, TrainConfig, TransformerConfig, WordData


def get_config() -> Config:
    return Config(
        data=WordData(train_words=10_000),
        model=TransformerConfig(width=128, heads=4, depth=2, feed_forward=2048, dropout=0.3),
        train=TrainConfig(
            steps=36_000, batch_size=64, learning_rate=1e-3, eval_every=3_000, steps_per_call=50
        ),
    )
