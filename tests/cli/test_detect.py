import io
import json
import re
import subprocess
import sys

import pytest

from jaxlang.cli import main


def columns(output, count=2):
    return [line.split("\t")[:count] for line in output.removesuffix("\n").split("\n")]


def test_the_command_needs_no_jax():
    code = "import sys, jaxlang.cli as cli; cli.main(['detect', 'schön', 'quatschlautigkeiten'])"
    code += "; assert 'jax' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert columns(done.stdout.decode()) == [["schön", "de"], ["quatschlautigkeiten", "de"]]


@pytest.mark.parametrize("from_file", [True, False])
def test_each_row_in_gives_one_row_out(from_file, tmp_path, monkeypatch, capsys):
    content = '\ufeffMädchen\r\n\r\nthe\tend\u2028is near\r\n=1+2\r\n"thanks'.encode()
    (tmp_path / "in.txt").write_bytes(content)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert main(["detect", *([f"--file={tmp_path / 'in.txt'}"] if from_file else [])]) == 0
    assert columns(capsys.readouterr().out) == [
        ["Mädchen", "de"],
        ["", "unknown"],
        ["the end is near", "en"],
        ["'=1+2", "unknown"],
        ['"""thanks"', "en"],
    ]


def test_json_lines_keep_the_text_and_take_every_option(capsys):
    options = ["--json", "--top-k=2", "--languages=es,pt", "--priors=pt=50", "--min-confidence=0.6"]
    assert main(["detect", *options, "=papel\t", "12"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (first["text"], [c["language"] for c in first["candidates"]]) == (
        "=papel\t",
        ["pt", "es"],
    )
    assert second["language"] is None


def test_a_table_shows_no_control_characters(capsys):
    assert main(["detect", "--format=table", "\x1b[2Jschön und gut"]) == 0
    header, row = capsys.readouterr().out.splitlines()
    assert header.split() == ["language", "text"]
    assert row.startswith("de ")
    assert "\x1b" not in row


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a --languages=xx", "unknown language 'xx'"),
        ("a --priors=en", "en=5,de=2"),
        ("a --top-k=0", "1 or more"),
        ("--file=missing.txt", "missing.txt: no such file"),
        ("a --file=b", "not both"),
    ],
)
def test_bad_input_gets_one_line(arguments, message, capsys):
    assert main(["detect", *arguments.split()]) == 2
    output = capsys.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert message in output.err


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        (
            "a.csv",
            '\ufeffid,Query,note\r\n007, "schön, oder",=1+2\r\n\r\n'
            '8,"thank\r\nyou"\r\n9,,"a ""b""",\r\n',
            '\ufeffid,Query,note,language,probability\r\n007, "schön, oder",=1+2,de,P\r\n\r\n'
            '8,"thank\r\nyou",,en,P\r\n9,,"a ""b""",unknown,\r\n',
        ),
        (
            "a.csv",
            "My searches\nlanguage;query\n1,5; schön \n",
            "My searches\nlanguage;query;detected_language;detected_probability\n"
            "1,5; schön ;de;P\n",
        ),
        (
            "a.tsv",
            'query\tn\n"thank you\t1\n\t\nschön\t2',
            'query\tn\tlanguage\tprobability\n"thank you\t1\ten\tP\n\t\tunknown\t\nschön\t2\tde\tP',
        ),
        (
            "a.csv",
            'query\nschön; oder, was\n"thank you, dear"\n',
            'query,language,probability\n"schön; oder, was",de,P\n"thank you, dear",en,P\n',
        ),
        ("a.csv", "id,query\n", "id,query,language,probability\n"),
    ],
    ids=["as typed", "a title and a clash", "a stray quote", "one column", "no rows"],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_table_gains_two_columns(name, given, expected, encoding, tmp_path, capsysbinary):
    (tmp_path / name).write_bytes(given.encode(encoding))
    options = [f"--file={tmp_path / name}", "--column=query", f"--encoding={encoding}"]
    assert main(["detect", *options]) == 0
    assert re.sub(r"[01]\.\d{4}", "P", capsysbinary.readouterr().out.decode(encoding)) == expected


def test_a_piped_table_is_answered_before_it_ends(monkeypatch, capsys):
    content = "n,query\n" + "1,thank you\n" * 30_000 + "1,too,many\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert main(["detect", "--column=query", "--top-k=2"]) == 2
    output = capsys.readouterr()
    assert output.out.startswith("n,query,language,probability,language_2,probability_2\n1,thank")
    assert "row 30002 has 3 cells" in output.err


@pytest.mark.parametrize(
    ("content", "message"),
    [("a,b\n1,2\n", "its columns are 'a', 'b'"), ("", "it is empty"), ("q,q\n", "2 columns")],
)
def test_a_column_that_cannot_be_found(content, message, tmp_path, capsys):
    (tmp_path / "a.csv").write_text(content)
    assert main(["detect", f"--file={tmp_path / 'a.csv'}", "--column=q"]) == 2
    assert message in capsys.readouterr().err
