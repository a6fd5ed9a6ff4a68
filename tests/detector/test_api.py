import math
import unicodedata

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import jaxlang
from jaxlang import JaxlangError, LanguageDetector
from jaxlang.arguments import MAX_TEXT
from jaxlang.detector.api import SHIPPED
from jaxlang.detector.languages import LANGUAGES
from jaxlang.models import load_model

DETECTOR = LanguageDetector.load()
WORDS = (
    "maison Fußgänger ciudad člověk kırık İşçi ночью šťastný blorfingsten zzyxwich 猫 ねこ".split()
)
ANY_TEXT = st.text(st.characters(exclude_categories=())) | st.text("ab éß.@/İ猫ね한ᄀ́ق\n™")


@pytest.mark.parametrize(
    "answers",
    [
        pytest.param(
            {
                "hello": "en",
                "Goodbye": "en",
                "Grazie": "it",
                "Obrigado": "pt",
                "Merci": "fr",
                "Thanks": "en",
            },
            id="greetings",
        ),
        pytest.param(
            {"we are in": "en", "je ne sais pas": "fr", "ik ben er": "nl"}, id="short words"
        ),
        pytest.param(
            {"user account": "en", "Default Value": "en", "monday": "en"}, id="borrowed words"
        ),
        pytest.param(
            {"что это": "ru", "какво правиш": "bg", "дякую": "uk", "многу убаво": "mk"},
            id="Cyrillic",
        ),
        pytest.param({"20 and 30 are 50.00": "en", "3 mal 4 ist 12": "de"}, id="digits"),
        pytest.param(
            {"GRÖSSE": "de", "Fuß": "de", "ΚΟΣΜΟΣ": "el", "YILDIZLI": "tr"}, id="case folding"
        ),
        pytest.param({"învăţământ": "ro", "învățământ": "ro", "aşteaptă": "ro"}, id="cedillas"),
        pytest.param(
            {"protoze dekuji": "cs", "rozwiazanie": "pl", "cocuklarin": "tr"}, id="no accents"
        ),
        pytest.param(
            {"我们在学习": "zh", "這是我們的": "zh", "東京に行きます": "ja", "안녕": "ko"},
            id="unspaced",
        ),
        pytest.param(
            {"siehe https://the.example.com/about/this": "de", "ask sinun@koti.fi": "en"},
            id="addresses",
        ),
        pytest.param(
            {"Entenfütterungsverordnungen": "de", "sammakkoautoillammekin": "fi"},
            id="unknown words",
        ),
        pytest.param(
            dict.fromkeys([" ", "3.14", "👍🏽", "www.example.de", "me@example.com", "ⵜⴰⵎⴰⵣⵉⵖⵜ"]),
            id="nothing",
        ),
        pytest.param(
            dict.fromkeys(
                [
                    "sdfkjhsdf kjhwe",
                    "Gur jrngure vf avpr gbqnl",
                    "ывапролд",
                    "asdfghjkl",
                    "3f2a9c1e-77b0",
                    "x_max",
                ]
            ),
            id="noise",
        ),
        pytest.param(
            dict.fromkeys(
                [
                    "Kalaallit Nunaat nunarsuarmi qeqertat annersaraat, inuillu ikittuinnaapput.",
                    "Yá'át'ééh, shí éí Diné nishłį́ dóó Tségháhoodzánídi kééhasht'į́.",
                ]
            ),
            id="unlisted languages",
        ),
        pytest.param(
            {
                "Dw i'n hoffi darllen llyfrau": "cy",
                "Деца се играју у дворишту испред куће": "sr",
                "Deca su juče celo vreme pevala lepe pesme": "sr",
                "Tko je ovaj tjedan kupio kruh": "hr",
                "Би өнөөдөр ном уншсан": "mn",
                "Aku arep lunga menyang pasar": "jv",
                "Հայերեն": "hy",
                "ไทย": "th",
            },
            id="smaller languages",
        ),
        pytest.param(
            {"kinder schuhe": "de", "resep ayam goreng": "id", "mesa de comedor": "es"},
            id="close calls",
        ),
        pytest.param({"ibuprofen naproxen dosage": "en", "vc tá bem": "pt"}, id="rare words"),
        pytest.param(
            {
                "чехол iphone 13 pro max": "ru",
                "nike air 运动鞋": "zh",
                "سعر samsung galaxy": "ar",
                "We ate 寿司 in the park": "en",
                "the value of π": "en",
                "臺灣": "zh",
                "<p class='the-text'>Guten&nbsp;Morgen</p>": "de",
            },
            id="mixed scripts and markup",
        ),
    ],
)
def test_kinds_of_input(answers):
    assert {text: DETECTOR.detect(text) for text in answers} == answers


def test_the_shipped_file_is_small_and_covers_every_language():
    assert SHIPPED.stat().st_size <= 30_000_000
    assert DETECTOR.languages == LANGUAGES


def test_load_takes_the_names_of_shipped_models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "detector").mkdir()
    assert LanguageDetector.load("detector").languages == DETECTOR.languages
    assert jaxlang.CharPredictor.load("chinese").threshold > 0
    with pytest.raises(JaxlangError, match="predicts Chinese characters"):
        LanguageDetector.load("chinese")
    with pytest.raises(JaxlangError, match="no such model file"):
        LanguageDetector.load("./detector")


def test_capitals_and_decomposed_accents_change_nothing():
    for change in (str.upper, lambda word: unicodedata.normalize("NFD", word)):
        assert DETECTOR.rank(list(map(change, WORDS))) == DETECTOR.rank(WORDS)


@given(st.lists(ANY_TEXT, max_size=4))
def test_any_text_gets_the_same_answer_alone_and_in_a_batch(texts):
    batch = [*WORDS, *texts, *WORDS, *WORDS]
    rankings, answers = DETECTOR.rank(batch), DETECTOR.detect(iter(batch))
    for text, ranking, answer in list(zip(batch, rankings, answers, strict=True))[9:-22]:
        assert DETECTOR.rank(text) == ranking
        assert DETECTOR.detect(text) == answer == (ranking[0].value if ranking else None)
        assert not ranking or math.isclose(sum(p for _, p in ranking), 1)


def test_a_long_list_equals_its_parts():
    assert DETECTOR.detect(WORDS * 5000) == DETECTOR.detect(WORDS) * 5000


def test_a_subset_of_languages():
    assert {c.value for c in DETECTOR.rank("papel", languages=["de", "pt", "ru"])} == {"de", "pt"}
    assert DETECTOR.detect("ночью", languages=["de", "nl"]) is None
    assert DETECTOR.detect("papel", languages="de") == "de"


def test_priors_multiply_the_odds():
    plain, tilted = (dict(DETECTOR.rank("papel", priors=priors)) for priors in (None, {"pt": 20}))
    assert tilted["pt"] / tilted["es"] == pytest.approx(20 * plain["pt"] / plain["es"], rel=1e-4)
    assert "es" not in dict(DETECTOR.rank("papel", priors={"es": 0}))
    assert DETECTOR.detect("ночью", priors={"de": 1e30}) == "ru"


def test_named_languages_are_equals_and_the_default_favours_the_widely_written():
    default, named = (dict(DETECTOR.rank("casa", languages=n)) for n in (None, ["es", "gl"]))
    tempered = (named["es"] / named["gl"]) ** 0.8
    assert default["es"] / default["gl"] == pytest.approx(math.e**3 * tempered, 1e-4)


def test_a_text_is_refused_less_readily_among_named_languages():
    assert DETECTOR.detect("wat r u doin tmrw", languages=["en", "tr"]) == "en"


@pytest.mark.parametrize(
    ("alias", "codes"),
    [
        ("no", "nb"),
        ("tl", "fil"),
        ("iw", "he"),
        ("sh", "bs hr sr"),
        ("zh-CN", "zh"),
        ("cmn", "zh"),
        ("pt_BR", "pt"),
        ("DE", "de"),
        ("ger", "de"),
        ("nob", "nb"),
        ("nor", "nb"),
        ("tgl", "fil"),
        ("zsm", "ms"),
        ("srp", "sr"),
        ("ckb_IQ", "ckb"),
    ],
)
def test_aliases(alias, codes):
    texts = ["dobar dan", "שלום", "中文", "سڵاو"]
    assert DETECTOR.rank(texts, languages=[alias]) == DETECTOR.rank(texts, languages=codes.split())
    plain = dict.fromkeys(codes.split(), 5)
    assert DETECTOR.rank(texts, priors={alias: 5}) == DETECTOR.rank(texts, priors=plain)


def test_a_minimum_confidence():
    assert DETECTOR.detect(["hotel", "Fußgänger", ""], min_confidence=0.9) == [None, "de", None]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"languages": ["de", "xx"]}, "unknown language 'xx'"),
        ({"languages": []}, "no language is left"),
        ({"priors": {"de": math.nan}}, "a prior must be"),
        ({"min_confidence": 90}, "from 0 to 1"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(JaxlangError, match=message):
        DETECTOR.detect("Haus", **options)


def test_bad_texts():
    with pytest.raises(JaxlangError, match="over the limit"):
        DETECTOR.detect("a" * (MAX_TEXT + 1))
    for texts, kind in ((["Haus", 1.5], "float"), (b"Haus", "bytes"), (7, "int")):
        with pytest.raises(TypeError, match=f"not {kind}"):
            DETECTOR.detect(texts)


@pytest.mark.parametrize(
    "parts",
    [
        [("Ich sagte", "de"), ("I love this city", "en")],
        [("Wir haben den neuen Computer im Team getestet", "de")],
        [
            ("C'e\u0301tait de\u0301ja\u0300 l'hiver", "fr"),
            ("было очень холодно", "ru"),
            ("我们回家了", "zh"),
        ],
    ],
)
def test_spans(parts):
    text = "🙂 " + ": ".join(part for part, _ in parts) + "."
    assert [(text[start:end], language) for start, end, language in DETECTOR.spans(text)] == parts


def test_spans_leave_out_unsupported_scripts():
    assert DETECTOR.spans(["good morning ⵜⴰⵎⴰⵣⵉⵖ good night", ""]) == [
        [(0, 12, "en"), (21, 31, "en")],
        [],
    ]


@given(ANY_TEXT)
def test_spans_are_ordered_and_in_range(text):
    edges = [edge for span in DETECTOR.spans(text) for edge in span[:2]]
    assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])


def test_any_word_run_loads(word_config, tmp_path):
    jaxlang.train(word_config, tmp_path)
    detector = LanguageDetector.load(tmp_path)
    assert detector.detect(["Abba", "hihi", "mö pl", "xyz", "7"]) == ["no", "NA", "<b>", None, None]
    model, file = load_model(tmp_path)
    odds = np.exp(model(jnp.asarray(file.vocabulary.encode_words(["efg"]))))[0]
    ranked = dict(detector.rank("efg"))
    np.testing.assert_allclose(
        [ranked[label] for label in file.labels], odds / odds.sum(), atol=0.02
    )


def test_evaluating_the_detector_uses_its_lexicon_and_scripts(tmp_path):
    (tmp_path / "test.tsv").write_text("the\ten\nκαι\tel\nund\tde\n42\tfr\n", encoding="utf-8")
    assert jaxlang.evaluate(SHIPPED, tmp_path / "test.tsv")["accuracy"] == 0.75
