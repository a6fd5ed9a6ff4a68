"""The reference GRU on 20 languages.

python train.py --config=configs/gru.py

On one AMD EPYC core this takes 5 minutes, and names 71.9% of the test words.
"""

from jaxlang.config import Config, RecurrentConfig, TrainConfig, WordData


def get_config() -> Config:
    return Config(
        data=WordData(train_words=10_000),
        model=RecurrentConfig(embedding=64, width=128, depth=1, pooling="max", dropout=0.3),
        train=TrainConfig(steps=48_000, batch_size=64, learning_rate=1e-3, eval_every=4_000),
    )
