"""The shipped language detector: lexicons of the known words, and a wide CNN for the others.

python train.py --config=configs/detector.py \\
    --config.data.lists_path=lists --config.data.tuning_path=development/tuning.tsv
cp runs/detector/model.safetensors jaxlang/pretrained/detector.safetensors

docs/detector.md says how to make those two. Without them the detector is less accurate.
"""

from jaxlang.config import CNNConfig, Config, DetectorData, TrainConfig


def get_config() -> Config:
    return Config(
        data=DetectorData(min_count=50),
        model=CNNConfig(embedding=64, filters=1024, widths=(5,), hidden=384),
        train=TrainConfig(
            steps=45_000,
            batch_size=1024,
            learning_rate=5e-3,
            weight_decay=0.03,
            warmup_steps=200,
            eval_every=9_000,
            patience=0,
        ),
    )
