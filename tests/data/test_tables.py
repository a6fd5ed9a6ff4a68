import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxlang import JaxlangError
from jaxlang.data.tables import read_cells
from jaxlang.data.words.labelled import read_labelled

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
        ("", "no labelled texts"),
        ("text,label\n\n", "no labelled texts"),
        ("a\tx\n\nb\n", "row 3 has no label"),
        ("a,x\n,y\n", "row 2 has no text"),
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


PLANTS = [(f"plant {i}", ("tree", "herb", "fern")[i % 3]) for i in range(24)]
LINES = [",".join(row) for row in PLANTS]


def joined(*parts):
    return "\n".join(line for part in parts for line in ([part] if isinstance(part, str) else part))


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize(
    "content",
    [
        joined("text,label", LINES[:9], "Text,Label", LINES[9:20], "text,label", LINES[20:]),
        joined("text,label", LINES[:9], "label,text", [f"{b},{a}" for a, b in PLANTS[9:]]),
        joined("Plants,2031", "text,label", LINES[:9], "Plants,2031", "text,label", LINES[9:]),
        joined("species,category", LINES[:9], "species,category", LINES[9:]),
        joined("name,habit", LINES),
        joined("class,species", [f"{b},{a}" for a, b in PLANTS]),
        joined("text,label", LINES, "Grand Total,24"),
        joined(LINES[:9], "Subtotal:,9", LINES[9:], "合计,=COUNTA(B1:B24)"),
        joined("text,label,price", [f"{line},2" for line in LINES], "TOTAL,,48"),
    ],
    ids=range(9),
)
def test_headers_and_totals_are_not_data(tmp_path, content, separator):
    assert read(tmp_path, content.replace(",", separator)) == PLANTS


@pytest.mark.parametrize("at", [0, 4])
@pytest.mark.parametrize("row", ["name,herb", "total,fern"])
def test_data_that_looks_like_a_header_or_total_stays(tmp_path, row, at):
    rows = read(tmp_path, joined(LINES[:at], row, LINES[at:]))
    assert rows == [*PLANTS[:at], tuple(row.split(",")), *PLANTS[at:]]


def test_rows_above_a_false_header_stay_if_its_label_recurs(tmp_path):
    assert len(read(tmp_path, joined(LINES[:4], "word,class", LINES[4:], "pupil,class"))) == 26


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            joined(LINES[:4], "term,category", LINES[4:]),
            r"row 5 \(term, category\) may be a header",
        ),
        (joined("species,habit", LINES, "cep,fungus"), "row 1 .* may be a header"),
        (joined("text,label", LINES, "All plants,24"), "row 26 .* may be a total"),
        (joined(LINES[:3], '"oak,tree', LINES[3:], 'ivy",herb'), "row 4 opens a quote"),
        (joined(LINES[:3], '"oak,tree', 'ivy",herb', LINES[3:]), "row 4 opens a quote"),
        (joined(LINES[:3], 'oak,"tree', LINES[3:9], 'ivy,herb"', LINES[9:]), "row 4 opens a quote"),
        (joined(LINES[:3], '"oak,tree', LINES[3:9], '"ivy",herb'), "row 4 opens a quote"),
        (joined(LINES, 'oak,"tree'), "row 25 opens a quote"),
        (joined('"a,b', "c,d", 'e",f', "g,h"), "row 1 opens a quote"),
    ],
    ids=range(9),
)
def test_an_ambiguous_row_is_named(tmp_path, content, message):
    with pytest.raises(JaxlangError, match=message):
        read(tmp_path, content)


def test_stray_quotes_in_tsv_swallow_no_rows(tmp_path):
    rows = [('"oak', "tree"), *PLANTS, ('ivy"', "herb"), ('"a" or "b"', "herb")]
    assert read(tmp_path, joined(map("\t".join, rows))) == rows
    swapped = joined("label\ttext", (f"{b}\t{a}" for a, b in rows))
    assert read(tmp_path, swapped) == rows


@given(st.lists(st.text('ab ,;"\n', min_size=1), min_size=2, max_size=2), st.sampled_from(",\t;"))
def test_what_a_spreadsheet_quotes_comes_back(tmp_path_factory, cells, separator):
    text, note = (f"x{cell}x" for cell in cells)
    table = [["text", "label", "note"], [text, "tree", note], *([*row, "-"] for row in PLANTS)]
    csv.writer(content := io.StringIO(), delimiter=separator).writerows(table)
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    path.write_bytes(content.getvalue().encode())
    assert [cells for _, cells in read_cells(path)] == table


def test_named_columns(tmp_path):
    names = {"text_column": "Species", "label_column": "habit"}
    table = joined("Survey", "text,HABIT,label,species", (f"?,{b},?,{a}" for a, b in PLANTS))
    records = joined(json.dumps({"text": "?", "species": a, "Habit": b}) for a, b in PLANTS)
    assert read(tmp_path, table, **names) == read(tmp_path, records, **names) == PLANTS
    assert read(tmp_path, joined("species,habit", LINES), label_column="habit") == PLANTS
    assert read(tmp_path, joined(LINES), **names, model_labels=["tree"]) == PLANTS
    with pytest.raises(JaxlangError, match=r"row 1 \(species, form\) has no column 'habit'"):
        read(tmp_path, joined("species,form", LINES), **names)
