import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
        # Initials.
        ("", "nh", "你好"),
        ("", "bjdx", "北京大学"),
        ("", "zhrmghg", "中华人民共和国"),
        ("", "womqu", "我们去"),
        # Fuzzy sounds, and exact ones that they must not displace.
        ("", "zongguoren", "中国人"),
        ("", "wohengaoxin", "我很高兴"),
        ("", "lulixuexi", "努力学习"),
        ("", "ziyuan", "资源"),
        ("", "zhiyuanzhe", "志愿者"),
        # Slips.
        ("", "zhognguo", "中国"),
        ("", "nhiaoma", "你好吗"),
        ("", "xuexao", "学校"),
        ("", "diannnao", "电脑"),
        ("", "pengyiu", "朋友"),
        # Punctuation, numbers, English and characters.
        ("", "nihao,shijie", "你好，世界"),
        ("他说", ':"jiage shi 3.5 yuan."', "：“价格是3.5元。”"),
        ("", "woyongpythonxiedaima", "我用python写代码"),
        ("", "yongJAXxunlianmoxing", "用JAX训练模型"),
        ("", "wo yong iPhone 15 paizhao", "我用iPhone 15拍照"),
        ("", "kubernetes jiqun", "kubernetes集群"),
        ("", "covid-19 yiqing", "covid-19疫情"),
        ("", "woyou3gepingguo", "我有3个苹果"),
        ("", "zong1guo2ren2min2", "中国人民"),
        ("", "wendu-5du", "温度-5度"),
        ("", "wo xiang qu Beijing", "我想去北京"),
        ("", "你好ma?", "你好吗？"),
    ],
)
def test_pinyin_as_people_type_it(text, pinyin, expected):
    assert spelt(pinyin, text)[0] == expected


def test_the_text_so_far_chooses_among_homophones():
    assert (spelt("shi", "一百八")[0], spelt("shi", "他是一位老")[0]) == ("十", "师")


@pytest.mark.parametrize("pinyin", ["wszckkkldzycfzyylz", "haiyaoqiutquansbdahdijrtam"])
def test_a_long_abbreviation_is_not_taken_for_an_english_word(pinyin):
    assert not any(letter.isascii() for letter in spelt(pinyin)[0])


def test_a_name_is_written_as_it_was_before():
    for name in ("林晓薇", "林筱薇"):
        assert spelt("linxiaowei", f"我叫{name}，大家都说")[0] == name


def test_a_separator_is_binding():
    assert {len(value) for value in spelt("xi'an")} == {2}
    assert set(spelt("zhon", "他在其")) != set(spelt("z", "他在其"))
    assert spelt("' ") == []


@settings(max_examples=30)
@given(st.text("aeinghzsuvxQ13 ',.你ü", min_size=1, max_size=12))
def test_any_keys_give_distinct_candidates_in_order(pinyin):
    found = CHINESE.complete("", pinyin=pinyin)
    probabilities = [probability for _, probability in found]
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) <= 1.001
    assert len({value for value, _ in found}) == len(found) >= bool(pinyin.strip("' "))


@pytest.mark.parametrize(
    ("pinyin", "cause"), [("ni😀hao", "'😀hao' is not pinyin"), ("a" * 301, "300 letters")]
)
def test_what_the_model_cannot_write_is_refused(pinyin, cause):
    with pytest.raises(JaxlangError, match=cause):
        spelt(pinyin)
