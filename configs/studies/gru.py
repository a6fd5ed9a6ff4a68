"""One change at a time to the reference GRU.

jaxlang compare --study=gru

docs/studies.md gives the time and the result of each variant, on one core at a small budget.
"""

from jaxlang.config import Study, load_config, varied


def get_study() -> Study:
    gru = load_config("gru")
    return Study(
        "GRU",
        {
            "reference": gru,
            "last state": varied(gru, model={"pooling": "last"}),
            "two layers": varied(gru, model={"depth": 2}),
            "dropout 0.1": varied(gru, model={"dropout": 0.1}),
            "dropout 0.5": varied(gru, model={"dropout": 0.5}),
            "RMSprop": varied(gru, train={"optimiser": "rmsprop"}),
        },
    )
