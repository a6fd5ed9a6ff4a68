"""The reference Chinese model: a BiGRU with attention pooling that fills one blank a window.

python train.py --config=configs/bigru.py --config.data.path=corpus/

The full run needs a GPU, and has not been measured. At the small size of the Chinese study in
docs/studies.md, it trains for 22 s on one AMD EPYC core, and fills 19.2% of held-out blanks.
"""

from jaxlang.config import Config, CorpusData, RecurrentClozeConfig, TrainConfig


def get_config() -> Config:
    return Config(
        data=CorpusData(window=32, stride=8),
        model=RecurrentClozeConfig(embedding=256, width=512, pooling="attention", dropout=0.3),
        train=TrainConfig(
            steps=100_000,
            batch_size=128,
            learning_rate=1e-3,
            weight_decay=0.01,
            warmup_steps=2_000,
            final_learning_rate=1e-5,
            clip_norm=5.0,
            log_every=500,
            eval_every=2_000,
            steps_per_call=10,
        ),
    )
