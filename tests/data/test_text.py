import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from jaxlang.data.order import shuffled
from jaxlang.data.text import normalise_text, normalise_word
from jaxlang.data.vocabulary import END, PAD, START, UNK, Vocabulary

ALPHABETS = "aäßẞéıİiIşșçøÅ'- 2αάΐςΣийЁї́"


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        ("Schön!", "schön"),
        ("scho\u0308n", "schön"),
        ("ﬁｎｅ", "fine"),
        ("KIRMIZI", "kirmizi"),
        ("kırmızı", "kirmizi"),
        ("İstanbul", "istanbul"),
        ("οδός", "οδόσ"),
        ("за\u0301мок", "замок"),
        ("soft\u00adware™", "software"),
        ("हिन्दी", "हिन्दी"),
        ("كَتَبَ", "كتب"),
        ("1️⃣❤️", ""),
    ],
)
def test_normal_forms(typed, normal):
    assert normalise_word(typed) == normal


@pytest.mark.parametrize(
    ("typed", "normal"),
    [
        (" AB-１２\u00a0\t x\n", "ab-12 x"),
        ("Van der Scho\u0308n!", "van der schön!"),
        ("İz\u200bmir 👍", "izmir 👍"),
    ],
)
def test_normal_forms_that_keep_everything(typed, normal):
    assert normalise_text(typed) == normal


def test_stripping_accents_keeps_letters_that_only_look_accented():
    assert [normalise_word(w, True) for w in ("Příliš", "søster", "мой", "がき")] == [
        "prilis",
        "soster",
        "мой",
        "がき",
    ]


@given(st.text(ALPHABETS))
def test_case_and_decomposition_change_nothing(word):
    variants = word.upper(), word.lower(), unicodedata.normalize("NFD", word)
    assert {normalise_word(variant) for variant in variants} == {normalise_word(word)}


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_becomes_letters(text):
    assert regex.fullmatch(r"[\p{L}\p{M}]*", normalise_word(text))


def test_rare_characters_are_unknown_and_long_words_are_cut():
    vocabulary = Vocabulary.from_words(["aaaaab", "bbb"], min_count=5)
    a = vocabulary.encode("a")[0]
    assert vocabulary.encode_words(["b", "aaaa", ""], max_length=2).tolist() == [
        [START, UNK, END, PAD],
        [START, a, a, END],
        [START, END, PAD, PAD],
    ]


@given(st.integers(1, 3000), st.integers(0, 99), st.integers(0, 10**9))
def test_each_epoch_visits_every_example_once(size, seed, epoch):
    order = shuffled(epoch * size + np.arange(size), size, seed)
    assert sorted(order) == list(range(size))
    assert shuffled(np.array([epoch * size + size // 2]), size, seed) == order[size // 2]


def test_epochs_and_seeds_give_unrelated_orders():
    orders = [
        np.arange(5000),
        shuffled(np.arange(5000), 5000, 0),
        shuffled(np.arange(5000, 10_000), 5000, 0),
        shuffled(np.arange(5000), 5000, 1),
    ]
    orders.append(np.roll(orders[1], 1))
    assert np.abs(np.corrcoef(orders) - np.eye(5)).max() < 0.06
