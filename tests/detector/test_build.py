import lzma
import random

import numpy as np
import pytest

import jaxlang
from jaxlang.config import CNNConfig, DetectorData, load_config
from jaxlang.detector.build import sources
from jaxlang.detector.build.datasets import listed_sentences, unlisted_sentences
from jaxlang.detector.build.key_table import fill_key_table
from jaxlang.detector.build.lexicon import ScoredWords, lexicon_arrays
from jaxlang.detector.build.word_stats import read_word_stats
from jaxlang.detector.key_table import KeyTable
from jaxlang.detector.lexicon import UNKNOWN, Lexicon
from jaxlang.detector.sums import sum_rows
from jaxlang.detector.tokeniser import tokenise

WELSH = "mae yr yn ac bod wedi gyda hefyd iawn chi ddim roedd heddiw tywydd ysgol llyfr".split()


@pytest.mark.parametrize("size", [0, 1, 2, 50, 30_000])
def test_a_key_table_gives_each_key_its_number_and_others_a_random_one(size):
    keys = np.random.default_rng(0).choice(2**32, size + 5_000, replace=False).astype(np.uint32)
    found = KeyTable(fill_key_table(keys[:size], np.arange(size), 3))[keys]
    np.testing.assert_array_equal(found[:size], np.arange(size))
    assert (found[size:] < 2**15).mean() < 0.01


def test_rows_are_summed_for_texts_of_every_length():
    rng = np.random.default_rng(0)
    table = np.pad(rng.integers(121, size=(50, 7), dtype=np.uint8), ((1, 0), (0, 0)))
    counts = rng.permutation(513)
    rows = rng.integers(51, size=counts.sum())
    expected = [part.sum(0) for part in np.split(table[rows], counts.cumsum()[:-1])]
    np.testing.assert_array_equal(sum_rows(table, rows, counts), expected)


def test_a_lexicon_keeps_each_best_language_and_is_exact_for_the_words_most_needed():
    rng, each = np.random.default_rng(0), np.arange(3_000)
    penalties = 3 * rng.integers(3, 41, (3_000, 4), dtype=np.uint8)
    penalties[each, each % 4] = 0
    keys, ones = rng.choice(2**32, 3_000, replace=False).astype(np.uint32), np.ones(3_000)
    need = np.select([each < 100, each < 2_900], [1e3, 1], 1e-3)
    scored = ScoredWords(keys, ones, penalties, 20 * ones, need, ones)
    lexicon = Lexicon(lexicon_arrays(scored, DetectorData(common_words=100, rare_words=2_800)), 4)
    rows = lexicon.find(keys)
    assert (rows == UNKNOWN).tolist() == [False] * 2_900 + [True] * 100
    np.testing.assert_array_equal(lexicon.rows[rows[:100]], penalties[:100])
    np.testing.assert_array_equal(lexicon.rows[rows[:2_900]].argmin(1), each[:2_900] % 4)
    assert set(lexicon.levels[rows[:2_900]]) == {20}


@pytest.fixture
def config(monkeypatch):
    bands = sources.frequency_bands
    monkeypatch.setattr(sources, "frequency_bands", lambda code, _: bands(code, "small")[:150])
    monkeypatch.setattr(sources.Sources, "word_forms", lambda _, code: ["bavulum"] * (code == "tr"))
    config = load_config("detector")
    config.data.languages, config.data.min_count = ("en", "tr", "el", "zh", "ja"), 1
    config.model = CNNConfig(embedding=8, filters=8, hidden=8)
    config.train.steps, config.train.batch_size = 100, 32
    return config


@pytest.fixture
def full_config(config, tmp_path):
    (tmp_path / "counts/news").mkdir(parents=True)
    counts = "".join(f"{word}\t{100 - rank}\n" for rank, word in enumerate(WELSH))
    (tmp_path / "counts/news/cy.tsv.xz").write_bytes(lzma.compress(counts.encode()))
    (tmp_path / "tr.txt").write_bytes("\ufeffThrowing\r\n\r\nwhichthing \r\n".encode())
    rng = random.Random(0)

    def sentences(code, words):
        return "".join(f"{' '.join(rng.choices(words, k=6))}\t{code}\n" for _ in range(100))

    listed = {"EN": "the of and you that was with for".split(), "cy": WELSH, "de": ["Haus"]}
    listed["tr"] = "bir ve çok için bu da değil kitaplarımızdan".split()
    (tmp_path / "tuning.tsv").write_text("".join(map(sentences, listed, listed.values())), "utf-8")
    others = "ndi wakati nkhani zomwe kuti anthu".split()
    (tmp_path / "others.tsv").write_text("".join(sentences(c, others) for c in "aa ak co".split()))
    config.data.languages += ("cy",)
    config.data.counts_path, config.data.lists_path = str(tmp_path / "counts"), str(tmp_path)
    config.data.tuning_path = str(tmp_path / "tuning.tsv")
    config.data.unlisted_path = str(tmp_path / "others.tsv")
    return config


def test_the_config_builds_a_detector_that_refuses(full_config, tmp_path):
    jaxlang.train(full_config, tmp_path / "run")
    detector = jaxlang.LanguageDetector.load(tmp_path / "run")
    answers = {
        "the": "en",
        "çok": "tr",
        "cok": "tr",
        "και": "el",
        "们": "zh",
        "の": "ja",
        "да": None,
    }
    answers |= {"mae yn iawn": "cy", "anthu kuti zomwe ndi nkhani wakati": None}
    assert dict(zip(answers, detector.detect(answers.keys()), strict=True)) == answers


def test_the_detector_builds_from_wordfreq_alone(config, tmp_path):
    jaxlang.train(config, tmp_path)
    assert jaxlang.LanguageDetector.load(tmp_path).detect(["the", "çok"]) == ["en", "tr"]


def test_each_source_has_its_own_measure(full_config):
    stats = read_word_stats(sources.Sources(full_config.data), full_config.data)
    rows = stats.rows(*tokenise(["throwing whichthing bavulum bir heddiw absent"])[:2])
    assert rows[-1] == -1
    assert stats.on_web[rows[:4]].toarray()[:, 1].tolist() == [0.5, 1, 0, 0]
    assert stats.in_dictionary[rows[:4]].toarray()[:, 1].tolist() == [0, 0, 1, 0]
    assert stats.frequency[rows[3:5]].toarray().argmax(1).tolist() == [1, 2]


def test_fitting_and_measuring_share_no_sentence_and_no_unlisted_language(full_config):
    data = full_config.data
    fitted, kept = (listed_sentences(data.tuning_path, data.languages, side) for side in (0, 1))
    assert len(fitted.words + kept.words) == 300
    assert set(fitted.words).isdisjoint(kept.words)
    codes = [{code for _, code in unlisted_sentences(data.unlisted_path, side)} for side in (0, 1)]
    assert sorted(map(len, codes)) == [1, 2]


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("lists_path", "other", "no word list"),
        ("counts_path", "other", "no word list"),
        ("counts_path", ".", "a word, a tab and a count"),
        ("tuning_path", "other", "none of its labels"),
        ("languages", ("en", "cy"), "no source has counts for 'cy'"),
        ("languages", ("el", "ko"), "scripts alone"),
    ],
)
def test_a_bad_source_is_named(config, tmp_path, monkeypatch, field, value, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "news").mkdir()
    for name in ("other", "news/en.tsv"):
        (tmp_path / name).write_text("Haus\tde\nhuis\tnl\n")
    setattr(config.data, field, value)
    with pytest.raises(jaxlang.JaxlangError, match=message):
        jaxlang.train(config, tmp_path / "run")
