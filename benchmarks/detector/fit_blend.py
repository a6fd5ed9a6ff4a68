"""Fit the numbers in jaxlang/predict/blend.py by maximum likelihood on development words.

python -m benchmarks.detector.fit_blend RUN_FOLDER development-words.tsv development-running.tsv
"""

import sys
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from jaxlang.data.scripts import script_users, word_scripts
from jaxlang.data.tables import read_labelled
from jaxlang.data.usage import Usage, read_usage
from jaxlang.predict.blend import Blend
from jaxlang.predict.lexicon_builder import network_opinion
from jaxlang.predict.network import WordNetwork
from jaxlang.weights import ModelFile


def fit(file: ModelFile, usage: Usage, paths: list[Path]) -> Blend:
    rows = [row for path in paths for row in read_labelled(path)]
    words, users = [row.text for row in rows], script_users(usage.languages)
    scripts, wanted = word_scripts(words), set(words)
    numbers = {word: number for number, word in enumerate(usage.words) if word in wanted}
    places = np.array([numbers.get(word, -1) for word in words])
    columns, labels = np.unique(
        [usage.languages.index(row.label) for row in rows], return_inverse=True
    )
    sources = [
        m[places].toarray() * (places >= 0)[:, None] for m in (usage.frequency, usage.in_dictionary)
    ]
    sources.append(network_opinion(WordNetwork(file).logits(words), scripts, users))
    sources, possible = (
        [source[:, columns].astype(float) for source in sources],
        users[scripts][:, columns],
    )
    weights = 1 / np.bincount(labels)[labels] / len(columns)

    def log_probabilities(numbers: np.ndarray) -> np.ndarray:
        scores = Blend(*numbers).scores(*sources, usage.short_list[columns])
        return log_softmax(np.where(possible, scores, -1e4), axis=1)

    def loss(numbers: np.ndarray) -> float:
        # A few words in any catalogue are in another language, and must not steer the fit.
        return -weights @ np.log(
            np.exp(log_probabilities(numbers)[np.arange(len(rows)), labels]) + 1e-3
        )

    best = minimize(loss, np.array(Blend()), method="BFGS", options={"eps": 1e-3, "maxiter": 25})
    accuracy = weights @ (log_probabilities(best.x).argmax(1) == labels)
    print(f"loss {best.fun:.4f}, accuracy {accuracy:.2%}")
    return Blend(*best.x.round(2).tolist())


if __name__ == "__main__":
    model = ModelFile.load(sys.argv[1])
    print(fit(model, read_usage(model.config.data), list(map(Path, sys.argv[2:]))))
