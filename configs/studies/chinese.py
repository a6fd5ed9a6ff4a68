"""The Chinese models, and one change at a time to the BiGRU.

jaxlang compare --study=chinese --config.data.path=corpus/

docs/studies.md gives the time and the result of each variant, on one core at a small budget.
"""

from jaxlang.config import Study, load_config, varied


def get_study() -> Study:
    bigru = load_config("bigru")
    return Study(
        "Chinese cloze",
        {
            "BiGRU": bigru,
            "BiLSTM": load_config("bilstm"),
            "left-to-right LSTM": load_config("lstm"),
            "Transformer": load_config("cloze_transformer"),
            "no attention": varied(bigru, model={"pooling": "none"}),
            **{
                f"merge by {merge}": varied(bigru, model={"merge": merge})
                for merge in ("sum", "mean", "weighted")
            },
            "adaptive softmax": varied(bigru, model={"cutoffs": (500, 2_000)}),
            "every position": varied(bigru, model={"objective": "every_position"}),
        },
    )
