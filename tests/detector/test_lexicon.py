import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jaxlang
from jaxlang.config import CNNConfig, load_config
from jaxlang.detector.build import word_stats
from jaxlang.detector.build.codebooks import CodebookConfig, quantise_rows
from jaxlang.detector.build.datasets import tuning_words
from jaxlang.detector.features import longest_parts, spelling_features
from jaxlang.detector.lexicon import Lexicon
from jaxlang.detector.reranker import Reranker
from jaxlang.detector.scripts import script_mask
from jaxlang.detector.strings import Strings
from jaxlang.detector.tokeniser import located_tokens, tokenise, tokens_of


@given(
    st.lists(
        st.text(st.characters(exclude_categories=()))
        | st.text("aßİıσǅﬁ가ᅡᆨ́ー猫ｶ\n\xad™´\x03 ")
        | st.lists(st.sampled_from(["www", "a", "com", *". :/@\n", "://"])).map("".join),
        min_size=1,
    )
)
def test_the_table_tokenises_as_the_rules_do(texts):
    texts = [*texts, "coŀlegi", "aͺb", "www. a.com, b.c"] + ["Plain"] * 40
    tokens, counts = tokenise(texts)
    assert tokens.tolist() == [token for text in texts for token in tokens_of(text)]
    assert counts.tolist() == [len(tokens_of(text)) for text in texts]


def test_located_tokens_point_into_the_text_as_typed():
    assert list(located_tokens("E\u0301te\u0301 a@b.de 猫だ")) == [
        (0, 5, "été"),
        (13, 14, "猫"),
        (14, 15, "だ"),
    ]


def lexicon_of(words, codes, rows):
    order = Strings.of(words).keys().argsort()
    lexicon = Lexicon(
        Strings.of(words).keys()[order], np.array(codes)[order], np.array(rows, np.uint8)
    )
    return Lexicon.from_arrays(lexicon.to_arrays("some"), "some")


@given(st.lists(st.text(min_size=1)))
def test_a_key_is_a_fixed_function_of_the_letters_wherever_they_lie(words):
    sums = (sum(ord(c) * 0x9E3779B5 ** (i + 1) for i, c in enumerate(word)) for word in words)
    assert Strings.of(words).keys().tolist() == [total % 2**32 >> 1 for total in sums]


@pytest.mark.parametrize("size", [1, 2, 1000])
def test_the_index_finds_what_a_search_does(size):
    keys = np.random.default_rng(0).integers(1, 2**31 - 1, size + 300, np.uint32)
    keys[-2:] = 0, 2**31 - 1
    lexicon = Lexicon(np.sort(keys[:size]), np.zeros((size, 1), int), np.zeros((1, 1), np.uint8))
    positions, known = lexicon.find(keys)
    np.testing.assert_array_equal(known, np.arange(len(keys)) < size)
    np.testing.assert_array_equal(lexicon.keys[positions[known]], keys[:size])


def test_a_lexicon_survives_packing():
    words, rows = [f"w{i}" for i in range(3000)], np.arange(30).reshape(10, 3)
    codes = np.arange(3000)[:, None] % [10, 7]
    lexicon = lexicon_of(words, codes, rows)
    expected = np.column_stack([rows[codes[:, 0], :2], rows[codes[:, 1], 2]])
    for count in (5, 3000):
        found, known = lexicon.look_up(Strings.of([*words[:count], "other"]))
        assert known.tolist() == [True] * count + [False]
        np.testing.assert_array_equal(found[:-1], expected[:count])


def test_the_longest_known_ends_of_a_word():
    common = lexicon_of(["bus", "hof", "bahnhof"], [[0], [2], [3]], np.eye(4))
    rare = lexicon_of(["busbahn", "hof", "nhof", "bus"], [[1], [1], [2], [1]], np.eye(4))
    words = Strings.of(["busbahnhof", "bahnhof", "busse", "a"])
    penalties, lengths = longest_parts(words, [common, rare], 4)
    assert lengths.tolist() == [[7, 7], [0, 4], [3, 0], [0, 0]]
    assert penalties.argmax(2)[lengths > 0].tolist() == [1, 3, 2, 0]


def test_shared_rows_are_closest_for_likely_languages_and_used_words():
    penalties = np.random.default_rng(0).integers(10, 150, (2000, 4)).astype(np.uint8)
    penalties[np.arange(2000), np.arange(2000) % 4] = 0
    use = np.where(np.arange(2000) < 100, 1e3, 1.0)
    codes, rows = quantise_rows(penalties, use, CodebookConfig(groups=2, rows=64, price=1e-3))
    shared = np.hstack([rows[codes[:, 0], :2], rows[codes[:, 1], 2:]])
    errors = np.abs(shared.astype(int) - penalties)
    np.testing.assert_array_equal(shared.argmin(1), penalties.argmin(1))
    assert errors[penalties == 0].mean() < 0.5 < errors[penalties > 50].mean()
    assert errors[:100].mean() < errors[100:].mean()


def test_tuning_teaches_the_reranker_which_source_to_trust(monkeypatch):
    monkeypatch.setattr("jaxlang.detector.reranker._STEPS", 150)
    rng, mask = np.random.default_rng(0), script_mask(["de", "nl", "sv"])
    labels, misleading = rng.integers(0, 3, (2, 400))
    features = spelling_features(Strings.of(["word"] * 400), lambda: np.zeros((400, 3)), mask, [])
    features = features._replace(on_web=np.eye(3)[labels], in_dictionary=np.eye(3)[misleading])
    untuned = Reranker.untuned(["de", "nl", "sv"], np.zeros(3, bool))
    tuned = Reranker.from_arrays(untuned.tuned(features, labels, np.ones(400)).to_arrays())
    np.testing.assert_array_equal(untuned.log_probs(features).argmax(1), misleading)
    np.testing.assert_array_equal(tuned.log_probs(features).argmax(1), labels)


def test_a_language_without_tuning_words_can_still_win(monkeypatch):
    monkeypatch.setattr("jaxlang.detector.reranker._STEPS", 150)
    languages, labels = ["de", "nl", "ms"], np.arange(400) % 2
    features = spelling_features(
        Strings.of(["word"] * 400), lambda: np.zeros((400, 3)), script_mask(languages), []
    )
    untuned = Reranker.untuned(languages, np.array([False, False, True]))
    tuned = untuned.tuned(features._replace(on_web=np.eye(3)[labels]), labels, np.ones(400))
    assert tuned.log_probs(features._replace(on_web=np.eye(3)[[2] * 400])).argmax(1).min() == 2


@pytest.fixture
def detector_config(monkeypatch):
    bands = word_stats.frequency_bands
    monkeypatch.setattr(
        word_stats, "frequency_bands", lambda language, _: bands(language, "small")[:200]
    )
    monkeypatch.setattr(
        word_stats, "_dictionary", lambda language: ["bavulumdakiler"] * (language == "tr")
    )
    monkeypatch.setattr("jaxlang.detector.reranker._STEPS", 20)
    config = load_config("detector")
    config.data.languages, config.data.common_words = ("en", "tr", "el", "zh", "ja"), 5_000
    config.model = CNNConfig(embedding=8, filters=8, hidden=8)
    config.train.steps, config.train.batch_size = 100, 64
    return config


def test_the_detector_config_builds_a_detector(detector_config, tmp_path):
    (tmp_path / "tr.txt").write_bytes("\ufeffThrowing\r\n\r\nwhichthing \r\n".encode())
    (tmp_path / "tuning.tsv").write_text("the house\tEN\nçok güzel\ttr\nHaus\tde\nκαι\tel\n")
    detector_config.data.lists_path = str(tmp_path)
    detector_config.data.tuning_path = str(tmp_path / "tuning.tsv")
    jaxlang.train(detector_config, tmp_path / "run")
    detector = jaxlang.LanguageDetector.load(tmp_path / "run")
    answers = detector.detect(["the", "çok", "cok", "και", "们", "の", "да"])
    assert answers == ["en", "tr", "tr", "el", "zh", "ja", None]
    found = word_stats.read_word_stats(detector_config.data)
    rows = [found.words.index(word) for word in ("throwing", "whichthing", "the")]
    assert found.on_web[rows].toarray()[:, 1].tolist() == [0.5, 1, 0]
    tuning = tuning_words(detector_config.data)
    assert tuning.labels.tolist() == [0, 0, 1, 1]


def test_the_detector_builds_without_web_lists_or_tuning(detector_config, tmp_path):
    jaxlang.train(detector_config, tmp_path)
    assert jaxlang.LanguageDetector.load(tmp_path).detect(["the", "çok"]) == ["en", "tr"]


@pytest.mark.parametrize(
    ("field", "message"), [("lists_path", "no word list"), ("tuning_path", "none of its labels")]
)
def test_a_source_that_adds_nothing_is_named(detector_config, tmp_path, field, message):
    (tmp_path / "other").write_text("Haus\tde\nhuis\tnl\n")
    setattr(detector_config.data, field, str(tmp_path / "other"))
    with pytest.raises(jaxlang.JaxlangError, match=message):
        jaxlang.train(detector_config, tmp_path / "run")
