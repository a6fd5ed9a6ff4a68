"""The shipped Chinese model. docs/characters.md says what each path holds.

python train.py --config=configs/chinese.py --config.data.path=corpus \\
    --config.data.errors_path=errors --config.data.extra_errors_path=extra_errors \\
    --config.data.terms_path=terms --config.data.unihan_path=/usr/share/unicode \\
    --config.data.bert=google-bert/bert-base-chinese
cp runs/chinese/model.safetensors jaxlang/pretrained/chinese.safetensors

On one AMD EPYC core the network trains in 106 minutes, and the other parts take about 15 more.
Expect a cloze top-1 of 55.8% on GSDSimp's test sentences.
"""

from jaxlang.config import CharacterData, Config, RecurrentClozeConfig, TrainConfig


def get_config() -> Config:
    return Config(
        data=CharacterData(
            max_characters=7_000,
            window=48,
            stride=48,
            # News is over half of the corpus, and repeats itself.
            repeats={
                "corrected": 6,
                "wiki-*": 4,
                "stories-*": 4,
                "sentences-*": 4,
                "fiction-*": 3,
                "howtocook*": 3,
                "tw-sentences-*": 3,
                "tw-taiwanmd-*": 2,
                "dialog-*": 2,
            },
            held_out_passages=10_000,
            validation_characters=20_000,
            ngrams=6_900_000,
            ngram_repeats={"tech-*": 3},
            listed_words=50_000_000,
            unknown_rate=0.01,
            drop_right_rate=0.15,
        ),
        model=RecurrentClozeConfig(
            objective="every_position",
            embedding=192,
            width=256,
            pooling="none",
            feed_forward=512,
            tied=True,
            cutoffs=(400, 1_600),
            dropout=0.0,
        ),
        train=TrainConfig(
            steps=24_000,
            batch_size=64,
            learning_rate=5e-3,
            square_decay=0.98,
            weight_decay=0.05,
            clip_norm=1.0,
            warmup_steps=100,
            log_every=100,
            eval_every=1_000,
            patience=0,
            steps_per_call=10,
        ),
    )
