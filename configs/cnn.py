"""The reference CNN on 20 languages: the quickest word model to train.

python train.py --config=configs/cnn.py

On two AMD EPYC cores this takes 48 s, and names 70.7% of the test words.
"""

from jaxlang.config import CNNConfig, Config, TrainConfig, WordData


def get_config() -> Config:
    return Config(
        data=WordData(train_words=10_000),
        model=CNNConfig(embedding=64, filters=32, widths=(3, 4, 5), regulariser="batch_norm"),
        train=TrainConfig(steps=40_000, batch_size=64, learning_rate=1e-3, eval_every=4_000),
    )
