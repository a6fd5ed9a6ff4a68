import itertools

import numpy as np
import pytest

from jaxlang import JaxlangError
from jaxlang.config import WordData
from jaxlang.data.words.datasets import load_words
from jaxlang.data.words.splits import assign_splits, lemma_groups
from jaxlang.data.words.wordlists import native_words


def assert_disjoint(splits, cut):
    strings = [{word[:cut] for word in part.words} for part in splits[1:4]]
    assert not any(a & b for a, b in itertools.combinations(strings, 2))


@pytest.mark.parametrize("strip_accents", [False, True])
def test_no_string_is_in_two_splits_whatever_its_label(strip_accents):
    splits = load_words(WordData(languages=("da", "nb"), strip_accents=strip_accents, max_length=8))
    assert [np.bincount(part.labels).tolist() for part in splits[1:4]] == [
        [n, n] for n in (10_000, 500, 1_000)
    ]
    assert len(set(splits.train.words)) < len(splits.train.words)  # The two lists overlap.
    assert_disjoint(splits, 8)
    assert any("å" in word for word in splits.train.words) != strip_accents


def test_foreign_words_and_names_teach_no_label():
    languages = ("de", "ru", "nl", "sv", "da", "fi", "pl", "en")
    entries = native_words(languages)

    def labels_of(word):
        return {languages[i] for i in entries.languages[entries.words == word]}

    assert labels_of("the") == {"en"}
    assert labels_of("und") == {"de"}
    assert labels_of("facebook") == set()
    assert not any(word.isascii() for word in entries.words[entries.languages == 1])


def test_lemmas_stay_together():
    words = ["run", "runs", "running", "walk", "ran"]
    groups = lemma_groups(words, words, ["en"] * 5)
    assert groups[0] == groups[1] == groups[2] == groups[4] != groups[3]
    with pytest.raises(JaxlangError, match="simplemma has no 'fruit'"):
        lemma_groups(["fig"], ["fig"], ["fruit"])


def test_each_label_is_split_in_proportion_and_a_tiny_one_all_trains():
    labels = np.repeat([0, 1, 2], [100, 10, 2])
    splits = assign_splits(np.arange(112), labels, 0.1, 0.2, np.random.default_rng(0))
    assert [np.bincount(splits[labels == i]).tolist() for i in range(3)] == [
        [70, 10, 20],
        [7, 1, 2],
        [2],
    ]


def test_a_users_file(words_file):
    splits = load_words(WordData(path=str(words_file)))
    assert splits.labels == ("<b>", "NA", "no")
    assert sum(len(part.words) for part in splits[1:4]) == 600
    assert_disjoint(splits, 20)


def test_cutting_a_text_is_announced(tmp_path, caplog):
    rows = [f"{i}-{'x' * 30}\t{i % 2}" for i in range(200)]
    (tmp_path / "w.tsv").write_text("\n".join([*rows, "y" * 5_000 + "\t0"]))
    assert load_words(WordData(path=str(tmp_path / "w.tsv"))).fitted_length == 43
    assert "1 texts are cut at data.max_length=43 characters, first row 201" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tx\nb\tx", "two are needed"),
        ("a\tx\nb\ty", "too few texts"),
        ("\u200b\tx\n\xad\ty", "no visible characters"),
    ],
)
def test_files_that_cannot_train(tmp_path, content, message):
    (tmp_path / "w.tsv").write_text(content, encoding="utf-8")
    with pytest.raises(JaxlangError, match=message):
        load_words(WordData(path=str(tmp_path / "w.tsv")))
