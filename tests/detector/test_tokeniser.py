import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxlang.data.text import words_of
from jaxlang.detector.markup import without_markup
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import tokenise

PIECES = [
    *"aBzé3_ .:/@<>&;{}[]()\\%#=-\n\0ßİǅﬁ가ᅡ́ー猫ｶ\xad™я",
    "www",
    "com",
    "://",
    "amp",
    "Ab",
    "ab",
]
TEXT = st.text(st.characters(exclude_categories=())) | st.lists(st.sampled_from(PIECES)).map(
    "".join
)


def words(text):
    return tokenise([text]).words.tolist()


@given(st.lists(TEXT, min_size=1))
def test_a_batch_is_tokenised_as_its_texts_are(texts):
    tokens = tokenise(texts)
    assert tokens.words.tolist() == [word for text in texts for word in words(text)]
    assert tokens.counts.tolist() == [len(words(text)) for text in texts]
    assert all(tokens.words.lengths > 0)


@given(st.text("aZßẞİıéǘệŒﬁ\xad ,™'"))
def test_latin_words_are_normalised_as_the_word_models_are(text):
    assert tokenise([text], skip_markup=False).words.tolist() == words_of(text)


@pytest.mark.parametrize(
    "text", ["Việt ngữ", "ёж йод", "أهلاً آمين", "কোনো বড়", "ज़रूर ऩ", "がんばる"]
)
def test_every_unicode_form_gives_the_same_words(text):
    assert words(unicodedata.normalize("NFD", text)) == words(unicodedata.normalize("NFC", text))


def test_words_end_where_the_script_changes_and_keep_their_places():
    tokens = tokenise(["E\u0301te\u0301 a@b.de 猫だ 갤럭시ultra"])
    assert tokens.words.tolist() == ["été", "猫", "だ", "갤럭시", "ultra"]
    assert (tokens.typed.starts - 1).tolist() == [0, 13, 14, 16, 19]


@pytest.mark.parametrize(
    "markup",
    [
        '<a href="/the/page" class=x>',
        "<br/>",
        "<!-- the comment -->",
        "<script>if (a<b) { return this }</script>",
        "<STYLE>p { color: red }</STYLE>",
        "&nbsp;",
        "{{ user.name }}",
        "{count}",
        "%(name)s",
        "[url=the.page]",
        "](docs/the-page)",
        "https://the.page/about?this=that",
        "my-shop.example.com/shoes",
        "holiday.JPG",
        "@some_one",
        "/usr/local/bin",
        "C:\\Users\\me",
        "MAX_RETRY_COUNT",
        "getUserById",
        "9f86d081884c7d659a2feaa0c55ad015",
        "B07XJ8C8F5",
        "SKU-48213-XL",
        "128gb",
    ],
)
def test_markup_is_skipped(markup):
    assert words(f"uno {markup} dos") == ["uno", "dos"]


@pytest.mark.parametrize(
    "text",
    ["a < b and c > d", "ja/nein", "Ende.Anfang", "eThekwini McDonald", "R&D", "{un mot ici}"],
)
def test_what_only_resembles_markup_is_read(text):
    assert words(text) == words_of(text)


def test_an_address_ends_at_a_script_without_spaces():
    assert words("看a1的shop.com吧me@shop.de好") == list("看的吧好")


def test_an_entity_is_its_letter():
    assert words("caf&eacute;s &#252;ber") == ["cafés", "über"]


@given(TEXT)
def test_the_quick_check_misses_no_markup_with_letters(text):
    assert words(text) == tokenise([without_markup(text)], skip_markup=False).words.tolist()


@given(st.lists(st.text(min_size=1)))
def test_a_key_is_a_fixed_function_of_the_letters_wherever_they_lie(texts):
    sums = (sum(ord(c) * 0x9E3779B5 ** (i + 1) for i, c in enumerate(word)) for word in texts)
    np.testing.assert_array_equal(Strings.of(texts).keys(), [total % 2**32 for total in sums])
