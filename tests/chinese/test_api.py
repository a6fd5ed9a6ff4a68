import dataclasses
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxlang import CharPredictor, JaxlangError
from jaxlang.chinese.api import SHIPPED
from jaxlang.data.corpus.normalise import HAN, normalise_chinese, traditional
from jaxlang.data.vocabulary import CODE_POINTS
from jaxlang.pretrained import SHIPPED as ALL_SHIPPED
from jaxlang.weights import ModelFile

CHINESE = CharPredictor.load()
PIECES = [
    "他很高心",
    "圖書館",
    "训连",
    "_",
    "＿",
    " ",
    "\n",
    "\r\n",
    "。",
    "𠮷",
    "\ufe00",
    "\ud800",
    "\0",
]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=7).map("".join)


def best(text):
    return "".join(blank[0].value for blank in CHINESE.fill(text))


def test_the_shipped_file_fits_its_budget():
    assert SHIPPED.stat().st_size <= 17_500_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("画蛇_足", "添"),
        ("一＿两得", "举"),
        ("我们明天去__馆看书", "图书"),
        ("中华__共和国\n北京大_的学生", "人民学"),
        ("我們明天去圖_館", "書"),
        ("她去理_店剪頭髮。", "髮"),
        ("没有空格", ""),
    ],
)
def test_blanks(text, expected):
    assert best(text) == expected


def test_a_phrase_goes_on_only_while_it_is_sure():
    assert CHINESE.complete("中华人")[0].value == "民共和国"
    assert CHINESE.complete("中华人", max_length=1)[0].value == "民"
    assert "，" in [candidate.value for candidate in CHINESE.complete("但是")]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("运动员每天都要训连五个小时。", "运动员每天都要训练五个小时。"),
        ("听到这个消息，大家都很高心。", "听到这个消息，大家都很高兴。"),
        ("我们要相信自已的能力。", "我们要相信自己的能力。"),
        ("他们两个长得一摸一样。", "他们两个长得一模一样。"),
        ("请把你的的意见告诉我。", "请把你的意见告诉我。"),
        ("我们需要需要更多的时间。", "我们需要更多的时间。"),
        ("他毕业于北京航空航大学。", "他毕业于北京航空航天大学。"),
        ("这家公司的品产质量很好。", "这家公司的产品质量很好。"),
        ("請把你的的意見告訴我。", "請把你的意見告訴我。"),
        ("聽到這個消息，大家都很高心。", "聽到這個消息，大家都很高興。"),
        ("\ufeff  Ａ１😀\t𠮷\u3000 大家都很高心。 \r\n\n大家都很高心。",) * 2,
    ],
)
def test_typos_are_corrected_and_all_else_comes_back(wrong, right):
    assert CHINESE.correct(wrong) == right.replace("高心", "高兴")


@pytest.mark.parametrize(
    "text",
    [
        "他看著我，笑著說沒關係。",
        "妳為甚麼不帶牠來？",
        "王琳和赵铭是大学同学。",
        "他的著作影响显著。",
        "共２５６人，占3%。",
        "这件事我们再研究研究，慢慢来，一步一步地做。",
        "孩子们开开心心地去公园走走。",
        "新しい図書館は来週から利用できます。",
    ],
)
def test_correct_text_stays(text):
    assert CHINESE.check(text) == []


def test_the_particle_is_a_sign_of_traditional_script_and_the_verb_is_not():
    assert "說" in [candidate.value for candidate in CHINESE.complete("她哭著", max_length=1)]
    assert CHINESE.complete("著名大", max_length=1)[0].value == "学"


def test_replacements_outrank_the_model_and_protected_words_outrank_both():
    text = "请输入帐号。大家都很高心。"
    assert CHINESE.check(text, replacements={"帐号": "账户名", "高心": "高心"}) == [
        (3, 5, "帐号", "账户名", 1)
    ]
    assert CHINESE.check(text, protected=["入帐", "高心"], replacements={"帐号": "账号"}) == []


def test_a_missing_or_extra_character_has_an_empty_side():
    typos = CHINESE.check("请把你的**的意见**寄到北京航空航大学。", format="markdown")
    assert [typo[:4] for typo in typos] == [(6, 7, "的", ""), (18, 18, "", "天")]


def test_a_file_without_the_later_parts_still_checks():
    """The first release had one reranker, with its own threshold, and no lexicon."""
    file, later = ModelFile.load(SHIPPED), ("rerank.", "large.", "lexicon.", "errors.")
    weights = {name: array for name, array in file.weights.items() if not name.startswith(later)}
    weights["judge.threshold"] = np.array(0.63)
    chinese = CharPredictor(dataclasses.replace(file, weights=weights))
    assert (chinese.threshold, chinese.correct("大家都很高心。")) == (0.63, "大家都很高兴。")


def test_each_line_keeps_its_own_script():
    text = "這個時候我們都很高心。\n这个时候我们都很高心。"
    assert [typo.suggestion for typo in CHINESE.check(text)] == ["興", "兴"]


def test_a_typo_is_found_at_every_place_in_a_long_line():
    text = "".join(
        "我们明天去图书馆看书，" * (i % 3) + "听到这个消息，大家都很高心。" for i in range(60)
    )
    assert CHINESE.correct(text) == text.replace("心", "兴")


def test_threshold_protected_words_and_variation_selectors():
    text = "他說大家都很高心。"
    (typo,) = CHINESE.check(text)
    assert CHINESE.check(text, threshold=min(typo.probability + 0.001, 1)) == []
    many = [f"词{i}" for i in range(10_000)]
    assert CHINESE.check(text, protected=[*many, "", "大家", "心情"]) == [typo]
    assert CHINESE.check(text, protected=iter([*many, "说大家都很高心"])) == []
    assert CHINESE.check(text, protected="高心") == []
    assert 7 not in [t.start for t in CHINESE.check(text.replace("心", "心\ufe00"), threshold=0)]


@given(st.lists(TEXTS, max_size=3))
def test_any_texts_get_in_a_batch_what_they_get_alone(texts):
    found = CHINESE.check(texts, threshold=0)
    assert found == [CHINESE.check(text, threshold=0) for text in texts]
    for text, typos in zip(texts, found, strict=True):
        for typo in typos:
            assert text[typo.start : typo.end] == typo.found != typo.suggestion
            assert all(map(HAN.match, typo.suggestion))
            assert 0 <= typo.probability <= 1


@given(st.lists(TEXTS, min_size=1, max_size=2))
def test_any_text_gets_ranked_candidates(texts):
    filled, completed = CHINESE.fill(texts, 3), CHINESE.complete(texts, 3, max_length=2)
    assert filled[-1] == CHINESE.fill(texts[-1], 3)
    assert completed[-1] == CHINESE.complete(texts[-1], 3, max_length=2)
    assert len(filled[0]) == texts[0].count("_") + texts[0].count("＿")
    for candidates in [*filled[0], *completed]:
        probs = [candidate.probability for candidate in candidates]
        assert probs == sorted(probs, reverse=True)
        assert 0 < sum(probs) <= 1.001


def test_batch_invariance_holds_under_the_default_compiler_settings():
    """In a new process, since the tests' own has most optimisations turned off."""
    program = """if True:
        from jaxlang import CharPredictor
        chinese = CharPredictor.load()
        texts = ["会议推迟到下周在开_" + "请大家互相转告。" * n for n in range(12)]
        for job in chinese.fill, chinese.complete, lambda text: chinese.check(text, threshold=0):
            assert job(texts) == list(map(job, texts))
    """
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_conversion_keeps_every_character_in_its_place():
    everything = "".join(map(chr, range(CODE_POINTS)))
    assert len(traditional(normalise_chinese(everything))) == len(everything)


def test_bad_arguments_are_named():
    for call, message in [
        (lambda: CHINESE.fill("_", top_k=0), "top_k is 0"),
        (lambda: CHINESE.fill("_" * 1001), "1,000 blanks"),
        (lambda: CHINESE.complete("", max_length=17), "max_length is 17"),
        (lambda: CHINESE.check("", threshold=float("nan")), "threshold is nan"),
        (lambda: CHINESE.check("", format="pdf"), "format is 'pdf'"),
        (lambda: CHINESE.check("", replacements={"": "的"}), "wrong text is empty"),
        (lambda: CharPredictor.load(ALL_SHIPPED["detector"]), "labels words"),
    ]:
        with pytest.raises(JaxlangError, match=message):
            call()


def test_a_job_opens_only_the_parts_that_it_needs():
    chinese = CharPredictor.load()
    chinese.check("no Chinese")
    assert not {"network", "ngrams"} & vars(chinese._parts).keys()
    chinese.fill("图_馆")
    assert not {"readings", "confusion_sets"} & vars(chinese._parts).keys()
