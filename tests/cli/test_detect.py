import io
import json
import subprocess
import sys

import pytest

from jaxlang.cli import main


def columns(output, count=2):
    return [line.split("\t")[:count] for line in output.removesuffix("\n").split("\n")]


def test_a_known_word_needs_no_jax():
    code = "import sys, jaxlang.cli as cli; cli.main(['detect', 'schön'])"
    code += "; assert 'jax' not in sys.modules"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert columns(done.stdout.decode()) == [["schön", "de"]]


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
