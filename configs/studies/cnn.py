"""One change at a time to the reference CNN.

jaxlang compare --study=cnn

docs/studies.md gives the time and the result of each variant, on one core at a small budget.
"""

from jaxlang.config import Study, load_config, varied


def get_study() -> Study:
    changes = {
        "reference": {},
        "dropout, no BatchNorm": {"regulariser": "dropout"},
        "neither": {"regulariser": "none"},
        "widths 2, 3, 4": {"widths": (2, 3, 4)},
        "width 4 alone, 96 filters": {"widths": (4,), "filters": 96},
        **{f"{n} filters": {"filters": n} for n in (16, 64, 256)},
        **{f"embedding {n}": {"embedding": n} for n in (16, 128)},
    }
    cnn = load_config("cnn")
    return Study("CNN", {name: varied(cnn, model=fields) for name, fields in changes.items()})
