import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import jaxlang
from jaxlang.config import CNNConfig, load_config
from jaxlang.data import usage
from jaxlang.data.tokens import located_tokens, tokenise, tokens_of
from jaxlang.predict.blend import Blend
from jaxlang.predict.lexicon import Lexicon, word_keys
from jaxlang.predict.lexicon_builder import share_rows


@given(
    st.lists(
        st.text(st.characters(exclude_categories=())) | st.text("aßİıσǅﬁ가ᅡᆨ́ー猫ｶ\n"), min_size=1
    )
)
def test_the_table_tokenises_as_the_rules_do(texts):
    texts = texts + ["Plain"] * 40
    tokens, counts = tokenise(texts)
    assert tokens == [token for text in texts for token in tokens_of(text)]
    assert counts.tolist() == [len(tokens_of(text)) for text in texts]


def test_located_tokens_point_into_the_text_as_typed():
    assert list(located_tokens("E\u0301te\u0301 a@b.de 猫だ")) == [
        (0, 5, "été"),
        (13, 14, "猫"),
        (14, 15, "だ"),
    ]


def test_a_lexicon_survives_packing():
    words = [f"w{i}" for i in range(3000)]
    order, rows = word_keys(words).argsort(), np.arange(20, dtype=np.uint8).reshape(10, 2)
    lexicon = Lexicon.from_arrays(Lexicon(word_keys(words)[order], order % 10, rows).to_arrays())
    for count in (5, 3000):
        found, known = lexicon.look_up([*words[:count], "other"])
        assert known.tolist() == [True] * count + [False]
        np.testing.assert_array_equal(found[:-1], rows[np.arange(count) % 10])


def test_shared_rows_keep_each_words_best_language(monkeypatch):
    monkeypatch.setattr(
        "jaxlang.predict.lexicon_builder._GRADES", ((4, 3, 50), (2, 9, 20), (1, 1, 256))
    )
    penalties = np.random.default_rng(0).integers(5, 150, (2000, 6)).astype(np.uint8)
    penalties[np.arange(2000), np.arange(2000) % 6] = 0
    codes, rows = share_rows(penalties, np.r_[1e6, np.ones(1999)])
    assert len(rows) == 76
    np.testing.assert_array_equal(rows[codes].argmin(1), penalties.argmin(1))
    np.testing.assert_array_equal(rows[codes[0]], penalties[0])


def test_unknown_words_are_scored_by_the_same_blend():
    network, short_list = np.log([[0.7, 0.2, 0.1]]), np.array([True, False, False])
    linear = Blend().for_unknown_words(short_list)
    expected = Blend().scores(np.zeros((1, 3)), np.zeros((1, 3)), network, short_list)
    np.testing.assert_allclose(
        network * linear["unknown.scale"] + linear["unknown.bias"], expected, rtol=1e-5
    )


def test_the_detector_config_builds_a_detector(tmp_path, monkeypatch):
    bands = usage.frequency_bands
    monkeypatch.setattr(
        usage, "frequency_bands", lambda language, _: bands(language, "small")[:250]
    )
    monkeypatch.setattr(
        usage, "_dictionary", lambda language: ["bavulumdakiler"] * (language == "tr")
    )
    config = load_config("detector")
    config.data.languages, config.data.lexicon_words = ("en", "tr", "el", "zh", "ja"), 15_000
    config.model = CNNConfig(embedding=8, filters=8, hidden=8)
    config.train.steps, config.train.batch_size = 100, 64
    jaxlang.train(config, tmp_path)
    answers = jaxlang.LanguageDetector.load(tmp_path).detect(
        ["the", "çok", "cok", "και", "们", "の", "да"]
    )
    assert answers == ["en", "tr", "tr", "el", "zh", "ja", None]
