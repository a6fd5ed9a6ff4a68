import numpy as np
import pytest

from jaxlang.chinese.build.ngrams import build_ngrams, count_ngrams
from jaxlang.chinese.ngrams import NGrams
from jaxlang.data.corpus.windows import encode_passages
from jaxlang.data.vocabulary import PAD, SPECIAL_TOKENS, Vocabulary


@pytest.fixture(scope="module")
def corpus(chinese_file):
    lines = chinese_file.read_text(encoding="utf-8").split()
    vocabulary = Vocabulary.from_words(lines, min_count=1)
    return encode_passages(lines, vocabulary)[0], vocabulary


def built(corpus, most, weights=1):
    tokens, vocabulary = corpus
    return build_ngrams(count_ngrams(tokens, np.ones(len(tokens)) * weights, len(vocabulary)), most)


def following(model, context):
    before, every = list(context[:, None]), np.arange(len(model.unigrams))
    return np.exp(model.score([*before, every]) - model.score(before))


@pytest.mark.parametrize("most", [1, 40, 100_000])
def test_each_context_has_a_distribution_however_much_is_pruned(corpus, most):
    model = built(corpus, most)
    assert sum(len(level.keys) for level in model.levels) <= most
    seen = [corpus[0][start : start + 4] for start in range(0, 300, 7)]
    unseen = np.random.default_rng(0).integers(SPECIAL_TOKENS, len(corpus[1]), (20, 4))
    for context in [*seen, *unseen, np.full(4, PAD)]:
        assert following(model, context).sum() == pytest.approx(1, abs=0.3)  # Quantised.


def test_the_rest_of_a_word_is_certain_and_the_next_word_is_not(corpus):
    model, encode = built(corpus, 100_000), corpus[1].encode
    assert following(model, encode("今天图书"))[encode("馆")] > 0.8
    assert following(model, encode("天图书馆")).max() < 0.3


def test_a_model_comes_back_whole_from_its_arrays(corpus):
    model = built(corpus, 1_500)
    assert model.reach >= 3
    np.testing.assert_equal(NGrams.from_arrays(model.to_arrays()).levels, model.levels)


def test_affinities_are_the_gains_of_both_bigrams(corpus):
    model, (before, after) = built(corpus, 500), corpus[1].encode("图馆")[:, None]
    gains = model.gains([before, np.arange(len(corpus[1])), after])
    np.testing.assert_allclose(model.affinities(before, after)[0], gains[0] + gains[1])


def test_rows_of_any_length_get_the_terms_of_their_own_runs(corpus):
    model, rows = built(corpus, 1_500), corpus[0][:400].reshape(40, 10)
    lengths = np.arange(40) % 10 + 1
    alone = [model.terms(list(row[:n, None])) for row, n in zip(rows, lengths, strict=True)]
    np.testing.assert_allclose(model.row_terms(rows, lengths), np.array(alone)[..., 0])
