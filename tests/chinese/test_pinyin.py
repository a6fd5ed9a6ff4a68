import pytest

from jaxlang import CharPredictor, JaxlangError

CHINESE = CharPredictor.load()


def spelt(pinyin, text=""):
    return [candidate.value for candidate in CHINESE.complete(text, pinyin=pinyin)]


@pytest.mark.parametrize(
    ("text", "pinyin", "expected"),
    [
        ("今天天气", "zhenhao", "真好"),
        ("", "xi'an", "西安"),
        ("", "xi’an", "西安"),
        ("", "lvse", "绿色"),
        ("", "LǛ sè", "绿色"),
        ("", "ce4lue4", "策略"),
        ("", "jvzi", "句子"),
        ("我们去", "tushug", "图书馆"),
        ("中国人民", "yinhang", "银行"),
        ("我們去", "tushuguan", "圖書館"),
        ("", "women mingtian qu xuexiao", "我们明天去学校"),
    ],
)
def test_pinyin_as_people_type_it(text, pinyin, expected):
    assert spelt(pinyin, text)[0] == expected


def test_the_text_so_far_chooses_among_homophones():
    assert (spelt("shi", "一百八")[0], spelt("shi", "他是一位老")[0]) == ("十", "师")


def test_a_separator_is_binding():
    assert {len(value) for value in spelt("xi'an")} == {2}
    assert set(spelt("zhon", "他在其")) != set(spelt("z", "他在其"))
    with pytest.raises(JaxlangError, match="'zhon' is not pinyin"):
        spelt("zhon'")


@pytest.mark.parametrize("pinyin", ["vvv", "你好", "ni,hao", "a" * 301])
def test_what_is_not_pinyin_is_refused(pinyin):
    with pytest.raises(JaxlangError, match="pinyin"):
        spelt(pinyin)
