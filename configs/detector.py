"""The shipped language detector: a wide CNN for unknown words, and a lexicon of the known ones.

python train.py --config=configs/detector.py
cp runs/detector/model.safetensors jaxlang/pretrained/detector.safetensors
"""

from jaxlang.config import CNNConfig, Config, DetectorData, TrainConfig


def get_config() -> Config:
    return Config(
        data=DetectorData(min_count=50, lexicon_words=3_250_000),
        model=CNNConfig(embedding=64, filters=512, widths=(5,), hidden=256),
        train=TrainConfig(
            steps=18_000,
            batch_size=1024,
            learning_rate=5e-3,
            weight_decay=0.03,
            warmup_steps=200,
            eval_every=3_000,
            patience=0,
        ),
    )
