import io
import json
import subprocess

import pytest

from jaxlang.cli import main

TEXT = "Title\n\n他说：ok，大家都很高心。\n运动员每天都要训连五个小时。"


@pytest.fixture
def essay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "essay.txt").write_text(TEXT, encoding="utf-8")
    return tmp_path / "essay.txt"


def corrected(text):
    return text.replace("心", "兴").replace("连", "练")


def test_fill_and_complete(capsys):
    assert main(["fill", "我们去图_馆", "--top-k=2"]) == 0
    assert capsys.readouterr().out.startswith("我们去图书馆\n  书 ")
    assert main(["complete", "--pinyin=xi'an", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["candidates"][0]["value"] == "西安"
    assert main(["fill", "没有"]) == 2
    assert "mark each missing character" in capsys.readouterr().err


def test_check_marks_each_typo_and_exits_with_one(essay, capsys):
    assert main(["check", "essay.txt"]) == 1
    place, excerpt, mark, second, *_ = capsys.readouterr().out.splitlines()
    assert place.startswith("essay.txt:3:12: 心 → 兴 (")
    assert (excerpt, mark) == ("    他说：ok，大家都很高心。", " " * 24 + "^^")
    assert second.startswith("essay.txt:4:9: 连 → 练")
    (essay.parent / "names").write_bytes("\ufeff训连 \r\n\r\n".encode())
    assert main(["check", "essay.txt", "--protect=高心", "--protect-file=names"]) == 0
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("encoding", "mark", "ending"),
    [("utf-8", "\ufeff", "\r\n"), ("gb18030", "", "\r"), ("utf-16", "", "\n")],
)
def test_output_differs_only_in_the_typos(essay, capsys, encoding, mark, ending):
    text = mark + TEXT[7:].replace("\n", ending)
    essay.write_bytes(text.encode(encoding))
    assert main(["check", "essay.txt", "--json", "--output=new.txt", f"--encoding={encoding}"]) == 1
    places = [
        (t["line"], t["column"]) for t in map(json.loads, capsys.readouterr().out.splitlines())
    ]
    assert places == [(1, 12), (2, 9)]
    assert (essay.parent / "new.txt").read_bytes() == corrected(text).encode(encoding)
    assert essay.read_bytes() == text.encode(encoding)


@pytest.mark.parametrize(
    ("name", "encoding", "ending"),
    [
        ("essay.txt", "utf-8", "\n"),
        ("第 1 章.txt", "gbk", "\r\n"),
        ('a"b.txt', "utf-8", "\r"),
        ("wide.txt", "utf-16-le", "\n"),
    ],
)
def test_the_diff_applies(essay, capsysbinary, name, encoding, ending):
    text, path = f"{TEXT}\n书架里\n完".replace("\n", ending), essay.with_name(name)
    path.write_bytes(text.encode(encoding))
    essay.with_name("pairs").write_text(
        "书架里,书架上面", encoding="utf-8"
    )  # 上 holds an LF in UTF-16.
    assert (
        main(["check", name, "--diff", f"--encoding={encoding}", "--replacements-file=pairs"]) == 1
    )
    diff = capsysbinary.readouterr().out
    subprocess.run(["git", "apply", "-p0", "--unidiff-zero"], input=diff, check=True)
    assert path.read_bytes() == corrected(text).replace("里", "上面").encode(encoding)


def test_output_keeps_the_byte_order(essay):
    essay.write_bytes(f"\ufeff{TEXT}".encode("utf-16-be"))
    assert main(["check", "essay.txt", "--encoding=utf-16", "--output=new"]) == 1
    assert essay.with_name("new").read_bytes() == f"\ufeff{corrected(TEXT)}".encode("utf-16-be")


def test_a_folder_is_checked_by_suffix_and_past_a_bad_file(essay, capsys):
    for name in "a.MD", "b.py", "sub/c.html", ".git/d.md":
        (path := essay.parent / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text("<p>大家都很高心。</p>\n\n<pre>大家都很高心。</pre>", encoding="utf-8")
    (essay.parent / "docs/b.txt").write_bytes(TEXT.encode("gbk"))
    assert main(["check", "docs", "--json"]) == 2
    out, err = capsys.readouterr()
    assert [json.loads(line)["file"] for line in out.splitlines()] == [
        "docs/a.MD",
        "docs/sub/c.html",
    ]
    assert err.startswith("error: docs/b.txt: not utf-8")
    assert main(["check", "docs/a.MD", "--json", "--format=text"]) == 1
    assert capsys.readouterr().out.count("\n") == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["essay.txt", "--output=./essay.txt"], "needs a new file"),
        (["essay.txt", "missing.txt"], "missing.txt: no such file"),
        (["essay.txt", "-", "--output=x"], "of one file"),
        (["essay.txt", "--output=no/x"], "no/x: cannot be written"),
        (["essay.txt", "--threshold=80"], "from 0 to 1"),
        (["--output=x"], "not utf-8"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(essay, capsys, monkeypatch, arguments, cause):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode("gb18030"))))
    assert main(["check", *arguments]) == 2
    out, err = capsys.readouterr()
    assert cause in err
    assert (out, err.count("\n")) == ("", 1)
    assert [path.name for path in essay.parent.iterdir()] == ["essay.txt"]
    assert essay.read_text(encoding="utf-8") == TEXT
