"""Dividing labelled words so that no string, or no lemma, is on two sides."""

from collections.abc import Sequence

import numpy as np

from jaxlang.data.text import normalise_word
from jaxlang.data.words.wordlists import number_strings
from jaxlang.errors import JaxlangError

TRAIN, VALIDATION, TEST = range(3)


def lemma_groups(
    words: Sequence[str], spellings: Sequence[str], languages: Sequence[str]
) -> np.ndarray:
    """Numbers that are equal for words linked by a shared string or a shared lemma."""
    import simplemma
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    lemmas = [""] * len(words)
    # Language by language, since simplemma keeps only a few dictionaries in memory.
    for row in sorted(range(len(words)), key=languages.__getitem__):
        try:
            lemma = simplemma.lemmatize(spellings[row], languages[row])
        except ValueError as error:
            raise JaxlangError(
                f"grouping by lemma needs language codes as labels, and simplemma has no "
                f"{languages[row]!r}"
            ) from error
        lemmas[row] = f"{languages[row]}:{normalise_word(lemma)}"
    word_ids, lemma_ids = np.split(number_strings([*words, *lemmas]), 2)
    size = lemma_ids.max() + 1
    links = coo_array((np.ones(len(words)), (word_ids, lemma_ids)), shape=(size, size))
    return connected_components(links, directed=False)[1][word_ids]


def assign_splits(
    groups: np.ndarray, labels: np.ndarray, validation: float, test: float, rng: np.random.Generator
) -> np.ndarray:
    """Each row's split. A group stays whole, and each label is divided in the given shares."""
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    splits = np.full(len(first_rows), TRAIN)
    group_labels = labels[first_rows]
    by_label = np.argsort(group_labels, kind="stable")
    for members in np.split(by_label, np.flatnonzero(np.diff(group_labels[by_label])) + 1):
        if len(members) >= 3:
            sizes = [max(1, int(share * len(members))) for share in (validation, test)]
            held_out = rng.permutation(members)[: sum(sizes)]
            splits[held_out] = np.repeat([VALIDATION, TEST], sizes)
    return splits[group_of]
