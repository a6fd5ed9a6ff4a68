"""One change at a time to the reference Transformer.

jaxlang compare --study=transformer

docs/studies.md gives the time and the result of each variant, on one core at a small budget.
"""

from jaxlang.config import Study, load_config, varied


def get_study() -> Study:
    base = varied(load_config("transformer"), train={"precision": "float32"})
    return Study(
        "Transformer",
        {
            "learned positions": base,
            "sinusoidal positions": varied(base, model={"positions": "sinusoidal"}),
            "no positions": varied(base, model={"positions": "none"}),
            "one layer": varied(base, model={"depth": 1}),
            "three layers": varied(base, model={"depth": 3}),
            "bfloat16": varied(base, train={"precision": "bfloat16"}),
            "rematerialised": varied(base, model={"remat": True}),
        },
    )
