import numpy as np

from jaxlang.chinese.document_features import Bigrams, in_document
from jaxlang.chinese.edits import Edits, Kind
from jaxlang.chinese.hashed_runs import HashedRuns, hash_rows
from jaxlang.chinese.ngrams import pair
from jaxlang.chinese.typo_reranker import best_of_touching


def test_of_edits_that_touch_only_the_best_stands():
    edits = Edits.of(Kind.EXTRA, np.array([6, 1, 2, 3, 4]), 1)
    best = best_of_touching(edits._replace(log_odds=np.array([0, 1, 3, 2, 1])))
    assert best.starts.tolist() == [2, 4, 6]


def test_hashed_runs_come_back_from_their_arrays():
    hashes = hash_rows(np.array([[5, 6], [6, 5], [7, 7], [5, 7]]))
    order = hashes[:3].argsort()
    arrays = HashedRuns(hashes[order], np.array([9, 8, 7])[order]).to_arrays("x.")
    assert HashedRuns.from_arrays(arrays, "x.").get(hashes).tolist() == [9, 8, 7, 0]


def test_a_document_counts_against_a_spelling_that_recurs_in_other_sentences():
    def adjusted(sentences, han=0):
        bigrams = Bigrams(*pair(np.array([[5], [7], [5]]), np.full((3, 1), 6)))
        return in_document(np.array([2.0]), bigrams, np.concatenate(sentences), han)[0]

    def sentence(word, filler):
        return [*[filler] * 4, word, 6, *[filler] * 4]

    assert adjusted([sentence(5, 10)]) == adjusted([sentence(5, 10)] * 9) == 2
    assert adjusted([sentence(5, filler) for filler in range(10, 19)]) < -2
    assert adjusted([sentence(5, 10), sentence(7, 11)]) > 2
    assert adjusted([sentence(5, 10)], han=100_000) == 0.5
