"""The shipped language detector: a lexicon of known words, and n-grams for the others.

jaxlang train --config=detector \\
    --config.data.counts_path=langid/counts \\
    --config.data.lists_path=/usr/share/tesseract-ocr/5/tessdata \\
    --config.data.tuning_path=langid/tuning.tsv.xz \\
    --config.data.unlisted_path=langid/others.tsv.xz

Timed separately on an AMD EPYC with AVX2, the stages add up to 22 minutes of CPU time, and the
largest takes 4.4 GB. Among Lingua's 75 languages, the model gets 80.8% of words, 92.0% of pairs and
97.2% of sentences right. docs/detector-model.md describes the inputs.
"""

from jaxlang.config import CNNConfig, Config, DetectorData, TrainConfig


def get_config() -> Config:
    return Config(
        data=DetectorData(min_count=50, validation_words=100, test_words=200),
        model=CNNConfig(embedding=48, filters=384, widths=(5,), hidden=256),
        train=TrainConfig(
            steps=6_000,
            batch_size=2048,
            learning_rate=6e-3,
            weight_decay=0.03,
            warmup_steps=200,
            eval_every=2_000,
            patience=0,
        ),
    )
