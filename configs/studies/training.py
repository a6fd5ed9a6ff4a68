"""The reference CNN with other data, schedules, and help for its weakest language.

jaxlang compare --study=training

docs/studies.md gives the time and the result of each variant, on one core at a small budget.
"""

from jaxlang.config import Study, load_config, varied

WEAKEST = "nb"


def get_study() -> Study:
    cnn = load_config("cnn")
    return Study(
        "Data and schedules",
        {
            "reference": cnn,
            "plateau schedule": varied(cnn, train={"schedule": "plateau"}),
            "one-cycle schedule": varied(cnn, train={"schedule": "one_cycle"}),
            "accents stripped": varied(cnn, data={"strip_accents": True}),
            "split by lemma": varied(cnn, data={"group_by": "lemma"}),
            f"{WEAKEST} drawn twice as often": varied(cnn, data={"sampling_weights": {WEAKEST: 2}}),
            f"{WEAKEST} loss doubled": varied(cnn, data={"loss_weights": {WEAKEST: 2}}),
            "5% of letters deleted": varied(cnn, data={"delete_rate": 0.05}),
        },
    )
