"""The three word models, at their reference sizes and at the CNN's number of parameters.

jaxlang compare --study=architectures

docs/studies.md gives the time and the result of each variant, on one core at a small budget.
"""

from jaxlang.config import Study, load_config, varied


def get_study() -> Study:
    cnn, gru, transformer = map(load_config, ["cnn", "gru", "transformer"])
    return Study(
        "CNN, GRU and Transformer",
        {
            "CNN": cnn,
            "GRU": gru,
            "Transformer": transformer,
            "GRU, CNN's size": varied(gru, model={"width": 65}),
            "Transformer, CNN's size": varied(
                transformer, model={"width": 44, "heads": 2, "feed_forward": 64}
            ),
        },
    )
