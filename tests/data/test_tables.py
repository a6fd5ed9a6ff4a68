import pytest

from jaxlang import JaxlangError
from jaxlang.data.tables import read_labelled

CLEAN = [("schön", "de"), ("null", "no"), ("NA", "de"), ("nan", "no")]


def read(tmp_path, content, **options):
    path = tmp_path / "words.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [(row.text, row.label) for row in read_labelled(path, **options)]


@pytest.mark.parametrize(
    "content",
    [
        "schön\tde\nnull\tno\nNA\tde\nnan\tno",
        "\ufeffWord,Language\r\nschön,de\r\nnull,no\r\nNA,de\r\nnan,no\r\n",
        "schön,de\rnull,no\rNA,de\rnan,no\r",
        'My words, 2024;;\n;;\nLABEL;id;Text\n"de";1;"schön"\nno;2;null\n;;\nde;3;NA\nno;4;nan\n',
        ' scho\u0308n , de \n\n"null", "no"\nNA,de\nnan,no,\n',
        '"text"\t"label"\n"schön"\t"de"\nnull\tno\nNA\tDE\nnan\tno\n',
        '\n{"text":"schön","label":"de"}\n{"Word":"null","lang":"no"}\n\n'
        '{"text":"NA","label":"de"}\n{"label":"no","text":"nan"}',
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == CLEAN


def test_a_lone_quote_or_line_separator_in_tsv_is_text(tmp_path):
    assert read(tmp_path, '"a,b\tx\nc\u2028d\ty\n') == [('"a,b', "x"), ("c\u2028d", "y")]


def test_numbers_are_labels_too(tmp_path):
    assert read(tmp_path, '{"text":"a","label":0}\n{"text":"b","label":1}') == [
        ("a", "0"),
        ("b", "1"),
    ]


def test_a_named_encoding(tmp_path):
    assert read(tmp_path, "schön\tde".encode("utf-16"), encoding="utf-16") == CLEAN[:1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no labelled words"),
        ("text,label\n\n", "no labelled words"),
        ("a\tx\n\nb\n", "row 3 has no label"),
        ("a,x\n,y\n", "row 2 has no word"),
        ("a,x\nb,c,y\n", "row 2 has 3 cells"),
        ('a,x\n"b,y\nc,x\nd,y\n', "row 2"),
        ('{"text":"a","label":"x"}\n{"text":"b"}', 'row 2 needs one "text" and one "label"'),
        ('{"text":"a","label":"x"}\n{"text"', "row 2: not valid JSON"),
        ("schön,de".encode("cp1252"), "not utf-8 text"),
        (
            "".join(f"{'xy'[i % 2]},w{i}\n" for i in range(9)),
            "labels seem to be in the first column",
        ),
        ("surname,origin\n" + "a,x\nb,y\n" * 5, r"row 1 \(surname, origin\) may be a header"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    with pytest.raises(JaxlangError, match=f"words.csv.*{message}"):
        read(tmp_path, content)
