"""A bigram count's cloze scores, as the floor for a trained model on the same split.

python -m benchmarks.cloze_counts RUN_FOLDER

The count sees both neighbours: it ranks a character c by P(c | left) * P(right | c).
"""

import sys

import numpy as np

import jaxlang
from jaxlang.data.vocabulary import END, SPECIAL_TOKENS
from jaxlang.tasks.cloze import HELD_OUT_CHARACTERS, ClozeTask
from jaxlang.weights import ModelFile

DISCOUNT = 0.75


def bigram_probabilities(tokens: np.ndarray, size: int) -> np.ndarray:
    """P(column | row), by interpolated Kneser-Ney."""
    pairs = (tokens[:-1].astype(np.int64) * size + tokens[1:])[tokens[:-1] != END]
    counts = np.bincount(pairs, minlength=size * size).reshape(size, size).astype(np.float32)
    novelty = (counts > 0).sum(0) + 0.5
    kept = np.maximum(counts - DISCOUNT, 0) / np.maximum(counts.sum(1, keepdims=True), 1)
    return kept + (1 - kept.sum(1, keepdims=True)) * (novelty / novelty.sum()).astype(np.float32)


def main(run: str) -> None:
    task = ClozeTask(ModelFile.load(run).config)
    corpus, text = task.corpus, task.validation
    trains = ~np.isin(np.arange(len(corpus.bounds) - 1), list(corpus.held_out))
    follows = bigram_probabilities(
        corpus.tokens()[np.repeat(trains, np.diff(corpus.bounds))], len(task.vocabulary)
    )
    positions = text.positions(HELD_OUT_CHARACTERS)
    known = positions[text.known[positions]]
    odds = (follows[text.tokens[known - 1]] * follows.T[text.tokens[known + 1]])[:, SPECIAL_TOKENS:]
    own = odds[np.arange(len(known)), text.tokens[known] - SPECIAL_TOKENS]
    ranks = (odds >= own[:, None]).sum(1)
    count = {
        "perplexity": np.exp(-np.log(own / odds.sum(1)).mean()),
        "top1": (ranks == 1).sum() / len(positions),
        "top5": (ranks <= 5).sum() / len(positions),
    }
    for name, row in (("bigram", count), ("model", jaxlang.evaluate(run))):
        print(
            f"{name}: perplexity {row['perplexity']:.1f}, "
            f"top-1 {row['top1']:.1%}, top-5 {row['top5']:.1%}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
