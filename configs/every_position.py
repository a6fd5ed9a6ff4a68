"""A small BiGRU that learns from every character of each window: minutes on a CPU.

python train.py --config=configs/every_position.py --config.data.path=my_text.txt

With 3.8 million Han characters of Wikipedia, this takes 162 s on two AMD EPYC cores, and fills
43.0% of held-out blanks.
"""

from jaxlang.config import Config, CorpusData, RecurrentClozeConfig, TrainConfig


def get_config() -> Config:
    return Config(
        data=CorpusData(window=32, stride=16, drop_right_rate=0.25),
        model=RecurrentClozeConfig(
            objective="every_position",
            embedding=128,
            width=128,
            pooling="none",
            feed_forward=256,
            tied=True,
            cutoffs=(500, 2_000),
            dropout=0.0,
        ),
        train=TrainConfig(
            steps=6_000,
            batch_size=32,
            learning_rate=5e-3,
            square_decay=0.98,
            weight_decay=0.1,
            warmup_steps=100,
            log_every=100,
            eval_every=500,
            steps_per_call=20,
        ),
    )
