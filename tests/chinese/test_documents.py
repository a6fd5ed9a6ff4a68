"""Replacements stand in for the model here: they are reported wherever prose may be edited."""

import io
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxlang import JaxlangError, Typo
from jaxlang.chinese.api import apply_typos
from jaxlang.chinese.documents.formats import read_prose
from jaxlang.chinese.documents.word import WordFile
from jaxlang.chinese.replacements import Replacements
from jaxlang.chinese.word_lists import read_protected, read_replacements


def corrected(source, format, pairs):
    prose = read_prose(source, format)
    matches = (m for m in Replacements(pairs).matches(prose.text) if m.found != m.suggestion)
    return apply_typos(source, [typo for match in matches for typo in prose.locate(match)])


# ① is prose, and ⓪ is to be left alone.
DOCUMENTS = {
    "text": [
        "①，见https://a.org/⓪/x?q=⓪，①。访问www.a.cn①",
        "①：⓪@a.cn，~/⓪/x，C:\\⓪\\x，⓪.docx，①和/或①",
        "① `⓪` {{ ⓪ }} ①",
        "他说①。この⓪は正しいです。①的“⓪の町”很好",
    ],
    "markdown": [
        "\ufeff---\r\nslug: ⓪\r\n---\r\n# ① #\r\n\r\n> 1. ①\r\n>    ①\r\n",
        "①\n```⓪\n⓪\n```\n\n    ⓪\n\n``⓪`⓪`` ① <code>⓪</code> ①",
        '[①](⓪ "⓪") ![⓪](⓪.png) <http://a.b/⓪> [①][⓪2] [⓪] [⓪][]\n\n[⓪]: /⓪\n[⓪2]: /',
        "| ① | `⓪` |\n|---|---|\n| ①\\|① | ① |\r| ① | ① |",
        '<div title="⓪">\n①<!-- ⓪ -->\n</div>\n\n①&amp;\\*①\t①<b id="⓪">①</b>',
        "---\n\n①\n\n---\n",
    ],
    "srt": ['\ufeff1\r\n00:00:01,000 --> 00:00:02,000\r\n{\\fn⓪}<font face="⓪">①</font>\r\n①'],
    "html": [
        '<title>①</title><style>/*⓪*/</style><script>"<p>⓪"</script>\r\n<p alt="⓪">①&lt;①<p>①',
        '<pre><b>⓪</b></pre>①<code>⓪</code><!--⓪--><p lang="ja">⓪<p>①<br>① & ①</i>',
    ],
}


@pytest.mark.parametrize(
    ("format", "template"), [(name, one) for name, some in DOCUMENTS.items() for one in some]
)
def test_only_prose_is_edited(format, template):
    source = template.replace("⓪", "部份")
    expected = source.replace("①", "部分")
    assert corrected(source.replace("①", "部份"), format, {"部份": "部分"}) == expected


@pytest.mark.parametrize(
    ("format", "source", "expected"),
    [
        ("markdown", "大*部*份~~人~~", "大*部*分~~人~~"),
        ("markdown", "- 大部\n  份人", "- 大部\n  分人"),
        ("markdown", "大部\n\n份人", "大部\n\n份人"),
        ("markdown", "用**手机**号", "用**电话**号码"),
        ("html", "大部<em>份</em>人<p>部</p>份", "大部<em>分</em>人<p>部</p>份"),
        (
            "srt",
            "12\n00:00:12,000 --> 00:00:13,000\n12点",
            "12\n00:00:12,000 --> 00:00:13,000\n十二点",
        ),
        ("text", "Github, Githubs, 账和账户", "GitHub, Githubs, 账户和账户"),
    ],
)
def test_prose_is_read_through_markup(format, source, expected):
    pairs = {"部份": "部分", "手机号": "电话号码", "12": "十二", "Github": "GitHub", "账": "账户"}
    assert corrected(source, format, pairs) == expected


def test_a_heading_in_kanji_goes_with_its_document():
    pairs = {"予定": "预定"}
    assert corrected("予定\n明日は休みです。", "text", pairs).startswith("予定")
    assert corrected("予定\n我们明天休息。", "text", pairs).startswith("预定")
    assert corrected("駅前予定地\n我们明天休息。", "text", pairs).startswith("駅前予定")


def test_a_deletion_never_leaves_empty_emphasis():
    source = "我想**想**去"
    typos = read_prose(source, "markdown").locate(Typo(2, 3, "想", "", 1.0))
    assert apply_typos(source, typos) == "我**想**去"


@given(
    st.lists(
        st.sampled_from([*"字词*_`[]()<>|#&;\\\n\r\t \0-", "<p>", "<![", "&#", "```"]), max_size=30
    ),
    st.sampled_from(list(DOCUMENTS)),
)
def test_every_editable_character_is_where_its_offset_says(pieces, format):
    source = "".join(pieces)
    text, offsets = read_prose(source, format)
    editable = offsets[offsets >= 0].tolist()
    assert editable == sorted(set(editable))
    assert [source[i] for i in editable] == [
        c for c, i in zip(text, offsets, strict=True) if i >= 0
    ]


def test_a_word_file_keeps_its_formatting():
    docx = pytest.importorskip("docx")
    document = docx.Document()
    paragraph = document.add_paragraph("请请按")
    paragraph.add_run("装软").bold = True
    document.styles.add_style("Source Code", 1)
    document.add_paragraph("按装", "Source Code")
    document.add_table(1, 1).cell(0, 0).text = "表格"
    document.sections[0].header.paragraphs[0].text = "页眉"
    document.save(saved := io.BytesIO())
    file = WordFile(saved.getvalue(), "a.docx")
    assert file.text == "请请按装软\nx\n表格\n页眉\n"
    edits = [(1, 2, "请", ""), (2, 4, "按装", "安裝"), (5, 5, "", "件"), (12, 13, "眉", "头")]
    content = file.corrected([Typo(*edit, 1.0) for edit in edits])
    result = docx.Document(io.BytesIO(content))
    assert [(r.text, r.bold) for r in result.paragraphs[0].runs] == [
        ("请安", None),
        ("裝软件", True),
    ]
    assert result.sections[0].header.paragraphs[0].text == "页头"
    assert zipfile.ZipFile(io.BytesIO(content)).namelist() == zipfile.ZipFile(saved).namelist()
    with pytest.raises(JaxlangError, match=r"b\.docx: not a Word file"):
        WordFile(content[:500], "b.docx")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff# 人名\r\n云栖 \r\n\r\n李小冉\r\n",
        "云栖 100 nz\n李小冉 nr",
        "云栖\t7\n李小冉,3",
        "云栖、李小冉；",
        "云栖 李小冉",
        '["云栖", "李小冉"]',
        "- “云栖”\n- 「李小冉」，",
    ],
)
def test_protected_words_as_people_list_them(tmp_path, content):
    (tmp_path / "words").write_text(content, encoding="utf-8")
    assert read_protected(tmp_path / "words") == ["云栖", "李小冉"]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffGithub\tGitHub\r\n\r\n错务\t错误\r\n",
        "Github → GitHub\n错务=>错误",
        '"Github","GitHub"\n错务，错误',
        "正确,错误\nGitHub,Github\n错误,错务",
        '{\n"Github": "GitHub",\n"错务": "错误"\n}',
        '{"Github": "GitHub", "错务": "错误"}',
        "Github GitHub\n错务 错误",
    ],
)
def test_replacements_as_people_list_them(tmp_path, content):
    (tmp_path / "pairs").write_text(content, encoding="utf-8")
    assert read_replacements(tmp_path / "pairs") == {"Github": "GitHub", "错务": "错误"}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("甲,乙\n丙".encode(), "row 2 needs a wrong text and a right"),
        ("甲,乙\n甲,丙".encode(), "row 2 gives 甲 a second"),
        ("甲,乙".encode("gbk"), "not UTF-8"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, content, cause):
    (tmp_path / "pairs").write_bytes(content)
    with pytest.raises(JaxlangError, match=cause):
        read_replacements(tmp_path / "pairs")
