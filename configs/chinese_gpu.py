"""chinese.py with a network of 11 million weights and fewer n-grams, for a GPU.

python train.py --config=configs/chinese_gpu.py --config.data.path=corpus \\
    --config.data.errors_path=errors --config.data.extra_errors_path=extra_errors \\
    --config.data.terms_path=terms --config.data.unihan_path=/usr/share/unicode \\
    --config.data.bert=google-bert/bert-base-chinese

It has not been run on a GPU, so its time and accuracy are not known.
"""

from jaxlang.config import Config, load_config, varied


def get_config() -> Config:
    return varied(
        load_config("chinese"),
        data={"window": 64, "stride": 32, "ngrams": 2_000_000},
        model={
            "embedding": 256,
            "width": 512,
            "depth": 2,
            "residual": True,
            "pooling": "attention",
            "feed_forward": 1_280,
            "cutoffs": (),
            "dropout": 0.05,
        },
        train={
            "steps": 40_000,
            "batch_size": 384,
            "learning_rate": 2e-3,
            "weight_decay": 0.1,
            "warmup_steps": 1_000,
            "eval_every": 4_000,
            "steps_per_call": 50,
        },
    )
