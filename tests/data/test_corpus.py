import gzip
import json
import logging
import lzma
import random

import huggingface_hub
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from jaxlang import JaxlangError
from jaxlang.config import CorpusData
from jaxlang.data.corpus.encoded import load_corpus
from jaxlang.data.corpus.normalise import MAX_PASSAGE, is_han, passages_of
from jaxlang.data.corpus.windows import Windows, bounds_of
from jaxlang.data.vocabulary import END, PAD, START


def load(path, **options):
    return load_corpus(CorpusData(path=str(path), **options))


def text_of(corpus):
    symbols = np.array([*"_?", "", "\n", "_", *corpus.vocabulary.characters])
    return "".join(symbols[corpus.tokens()])


@pytest.fixture(scope="module")
def lines(chinese_file):
    return chinese_file.read_text(encoding="utf-8").splitlines()


def test_cleaning(tmp_path):
    text = (
        "這部著作很顯著，價格１２元　一兩\n很短\nno Chinese on this line\n"
        "这部著作很显著,价格12元 一两\n" + "长" * 600
    )
    (tmp_path / "a.txt").write_text(text, encoding="utf-8")
    assert (
        text_of(load(tmp_path, min_count=1))
        == f"这部著作很显著,价格12元 一两\n很短\n{'长' * 512}\n{'长' * 88}\n"
    )


def test_long_passages_are_cut_at_sentence_ends():
    sentence = "字" * 99 + "。"
    assert list(passages_of(sentence * 12)) == [sentence * 5, sentence * 5, sentence * 2]


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_cleans_without_losing_a_han_character(text):
    passages = list(passages_of(f"{text}中" * 30))
    assert all(len(passage) <= MAX_PASSAGE and "\n" not in passage for passage in passages)
    assert is_han("".join(passages)).sum() >= is_han(text).sum() * 30 + 30


def test_every_format_gives_the_same_corpus(tmp_path, chinese_file, lines):
    text = "\n".join(lines)
    (tmp_path / "a.txt.xz").write_bytes(lzma.compress(text.encode()))
    (tmp_path / "b.TXT").write_bytes(("\ufeff" + "\r\n\r\n".join(lines)).encode())
    records = "\n".join(json.dumps({"id": 1, "text": line}) for line in [*lines, None])
    (tmp_path / "c.jsonl.gz").write_bytes(gzip.compress(records.encode()))
    pq.write_table(pa.table({"text": [text, None]}), tmp_path / "d.parquet")
    rows = [f'作者{i},"{line}",备注' for i, line in enumerate(lines)]
    (tmp_path / "f.csv").write_text("\n".join(["标题", "who,Text,note", *rows]), encoding="utf-8")
    (tmp_path / "g.tsv.gz").write_bytes(gzip.compress(text.encode()))
    expected = text_of(load(chinese_file))
    for path in [*tmp_path.iterdir(), tmp_path, tmp_path / "*.xz"]:
        assert text_of(load(path)) == expected, path
    (tmp_path / "e.txt").write_bytes(text.encode("gb18030"))
    assert text_of(load(tmp_path / "e.txt", encoding="gb18030")) == expected


def test_no_path_downloads_wikipedia_after_saying_its_size(tmp_path, monkeypatch, caplog, lines):
    def download(repository, repo_type, allow_patterns):
        assert "1.7 GB" in caplog.text
        assert (repository, repo_type) == ("wikimedia/wikipedia", "dataset")
        path = tmp_path / allow_patterns.replace("*", "train-00000")
        path.parent.mkdir()
        pq.write_table(pa.table({"title": ["题"], "text": ["\n\n".join(lines)]}), path)
        return str(tmp_path)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with caplog.at_level(logging.INFO, "jaxlang"):
        assert len(load("").bounds) == len(lines) + 1


@pytest.mark.parametrize("name", ["a.parquet", ""])
def test_parquet_without_pyarrow_names_the_extra(name, tmp_path, monkeypatch):
    (tmp_path / "a.parquet").write_bytes(b"PAR1")
    monkeypatch.setattr("jaxlang.extras.find_spec", lambda _: None)
    monkeypatch.setattr(huggingface_hub, "snapshot_download", None)
    with pytest.raises(JaxlangError, match=r'pip install "jaxlang\[parquet\]"'):
        load(name and tmp_path / name)


def test_the_cache_follows_content_and_settings(tmp_path, chinese_file):
    copy = tmp_path / "copy.txt"
    copy.write_bytes(chinese_file.read_bytes())
    first = load(chinese_file)
    assert load(copy, window=8).folder == first.folder
    assert len(load(copy, max_characters=7).vocabulary.characters) == 7
    copy.write_bytes(chinese_file.read_bytes() + "我们今天非常非常高兴".encode())
    assert len(load(copy).bounds) == len(first.bounds) + 1


def test_the_same_bytes_in_another_format_are_read_again(tmp_path, lines):
    for name in ("a.txt", "a.jsonl"):
        records = (json.dumps({"text": line}, ensure_ascii=False) for line in lines)
        (tmp_path / name).write_text("\n".join(records), encoding="utf-8")
    for version in (1, 2):
        assert "{" in text_of(load(tmp_path / "a.txt", rules_version=version))
        assert "{" not in text_of(load(tmp_path / "a.jsonl", rules_version=version))


def test_a_chat_log_keeps_its_short_lines(tmp_path):
    chat = [f"{a}{b}{c}" for a in "你我他她" for b in "来去吃睡看" for c in "了吗吧呢啊"]
    (tmp_path / "chat.txt").write_text("\n".join(chat), encoding="utf-8")
    corpus = load(tmp_path)
    assert text_of(corpus).split() == chat
    assert len(corpus.held_out) == 5


def test_validation_text_is_not_trained_on(tmp_path, lines):
    (tmp_path / "a.txt").write_text("\n".join(lines[:250]), encoding="utf-8")
    (tmp_path / "dev.txt").write_text("\n".join(lines[200:]), encoding="utf-8")
    corpus = load(tmp_path, validation_path=str(tmp_path / "dev.txt"))
    assert text_of(corpus).replace(",", "，").split() == lines[:200]


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: bytes(len(b)), None])
@pytest.mark.parametrize("name", ["tokens", "lengths.npy", "notes.json"])
def test_a_damaged_cache_is_prepared_again(chinese_file, name, damage):
    corpus = load(chinese_file, split_seed=7)
    expected, path = text_of(corpus), corpus.folder / name
    path.write_bytes(damage(path.read_bytes())) if damage else path.unlink()
    again = load(chinese_file, split_seed=7)
    assert (text_of(again), again.held_out) == (expected, corpus.held_out)
    np.testing.assert_array_equal(again.bounds, corpus.bounds)


def test_an_unreachable_hub_gets_one_line(monkeypatch):
    class ConnectError(Exception):
        """Like httpx's, it is no OSError."""

    def download(*_, **__):
        raise ConnectError("first line\nsecond line")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(
        JaxlangError, match=r"^cannot download .*\(ConnectError\); set data.path.*$"
    ):
        load("")


def test_near_duplicates_are_never_held_out(tmp_path):
    rng = random.Random(0)
    passages = ["".join(chr(0x4E00 + rng.randrange(9)) for _ in range(60)) for _ in range(400)]
    twins = [f"{passage[:30]}改{passage[31:]}了" for passage in passages[:360]]
    (tmp_path / "a.txt").write_text("\n".join(passages + twins), encoding="utf-8")
    held_out = load(tmp_path).held_out
    assert len(held_out) == 38
    assert all(360 <= number < 400 and len(text) == 60 for number, text in held_out.items())


@given(st.lists(st.integers(1, 40), min_size=2, max_size=6), st.integers(1, 8))
def test_windows_cover_each_training_passage_and_join_none(lengths, stride):
    bounds = bounds_of(np.array(lengths))
    tokens = np.arange(bounds[-1]) + 10
    tokens[bounds[:-1]], tokens[bounds[1:] - 1] = START, END
    windows = Windows(bounds, 8, stride, repeats=np.arange(len(bounds) - 1) != 1)
    rows = windows.cut(tokens, np.arange(len(windows)))
    assert START not in rows[:, 1:]
    assert (rows[:, 1:][rows[:, :-1] == END] == PAD).all()
    assert set(rows[rows >= 10]) == set(np.delete(tokens, range(bounds[1], bounds[2]))) - {
        START,
        END,
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "我们今天学习".encode("gb18030"), "not utf-8 text"),
        ("a.txt", b"nothing but English here\n", "no Chinese"),
        ("a.txt", b"", "no Chinese"),
        ("a.txt", "我们今天在图书馆学习".encode(), "too small"),
        (
            "a.txt",
            "我我我我我们们们们们\n们们们们们我我我我我".encode(),
            "too small.*windows of 32",
        ),
        ("a.txt.xz", lzma.compress(b"x" * 999)[:30], "cannot be read"),
        ("a.jsonl", b'{"body": "x"}', "row 1 has no text under 'text'"),
        ("a.csv", "作者,正文\n甲,你好".encode(), "no column 'text' among 作者, 正文"),
        ("a.csv", "text\n你好\n你,好".encode(), "row 3 has 2 cells"),
        ("a.parquet", b"not parquet", "cannot be read as parquet"),
    ],
)
def test_bad_corpora_name_the_file_and_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(JaxlangError, match=f"{name}: .*{message}"):
        load(tmp_path / name)
