import dataclasses

import numpy as np
import pytest

import jaxlang
from jaxlang import CharPredictor, JaxlangError
from jaxlang.chinese.build.corrections import read_corrections, split_corrections
from jaxlang.chinese.build.shapes import look_alikes
from jaxlang.chinese.build.task import CharacterTask
from jaxlang.config import CharacterData
from jaxlang.weights import ModelFile, quantised

TEXT = "今天我们图书馆学习非常高兴朋友火车站电脑问题"


@pytest.fixture
def errors_file(chinese_file, tmp_path):
    lines = chinese_file.read_text(encoding="utf-8").split()
    rows = (f"{line.replace('图书', '萄书', 1)}。\t{line}。\n" for line in lines)
    (tmp_path / "errors.tsv").write_text("".join(rows) * 2, encoding="utf-8")
    return tmp_path / "errors.tsv"


@pytest.fixture
def unihan(tmp_path):
    rows = [
        "# A comment",
        "U+8461\tkCangjie\tTPIB",
        "U+8404\tkCangjie\tTPOU",
        "U+670B\tkCangjie\tBB",
    ]
    (tmp_path / "Unihan_DictionaryLikeData.txt").write_text(
        "\n".join([*rows, "U+8776\tkCangjie\tLPIB"])
    )
    return str(tmp_path)


def test_one_run_builds_every_part(cloze_config, errors_file, unihan, bert_folder, tmp_path):
    (tmp_path / "idioms.txt").write_text("非常高兴\t20\n火车站\n", encoding="utf-8")
    paths = {"terms_path": str(tmp_path / "idioms.txt"), "bert": str(bert_folder)}
    fields = dataclasses.asdict(cloze_config.data)
    cloze_config.data = CharacterData(
        **fields, **paths, errors_path=str(errors_file), unihan_path=unihan, listed_words=10
    )
    result = jaxlang.train(cloze_config, tmp_path / "run")
    assert jaxlang.evaluate(tmp_path / "run")["top1"] == pytest.approx(result["top1"], abs=0.02)
    assert ModelFile.load(tmp_path / "run").weights["encoder.embedding.table"].dtype == np.int8
    chinese = CharPredictor.load(tmp_path / "run")
    assert chinese.fill("今天火_站")[0][0].value == "车"
    assert chinese.complete("我们", pinyin="diannao")[0].value == "电脑"
    for model in chinese, CharPredictor.load(tmp_path / "run", bert=bert_folder):
        assert model.correct([TEXT, TEXT.replace("图", "萄")]) == [TEXT, TEXT]


def test_the_fingerprint_covers_the_errors_and_the_shapes(cloze_config, errors_file, unihan):
    def fingerprint(**paths):
        data = CharacterData(**dataclasses.asdict(cloze_config.data), **paths)
        return CharacterTask(dataclasses.replace(cloze_config, data=data)).fingerprint

    found = [fingerprint(), fingerprint(unihan_path=unihan)]
    for typo in "萄葡":
        errors_file.write_text(f"{typo}书馆。\t图书馆。\n", encoding="utf-8")
        found.append(fingerprint(errors_path=str(errors_file)))
    assert len(set(found)) == 4
    assert fingerprint() == found[0]


@pytest.mark.parametrize("objective", ["every_position", "one_blank"])
def test_a_plain_run_does_every_job(cloze_config, tmp_path, objective):
    cloze_config.model.objective = objective
    cloze_config.train.steps = 120 if objective == "every_position" else 1200
    jaxlang.train(cloze_config, tmp_path)
    chinese = CharPredictor.load(tmp_path)
    assert [blank[0].value for blank in chinese.fill("今天图_馆学习非常高_朋友")] == ["书", "兴"]
    assert chinese.complete("今天图", max_length=1)[0].value == "书"
    assert chinese.complete("我们", pinyin="huochez")[0].value == "火车站"
    typos = chinese.check(TEXT.replace("电脑", "天脑"), threshold=0)
    assert max(typos, key=lambda typo: typo.probability)[:4] == (18, 19, "天", "电")


def test_corrections_as_people_save_them(tmp_path):
    clean, messy = tmp_path / "a.tsv", tmp_path / "a.csv"
    clean.write_text("他很高心\t他很高兴\n好,对\t好,对\n", encoding="utf-8")
    messy.write_bytes(
        '\ufeff错字表\r\nWrong,Right\r\n\r\n他很高心, 他很高兴 \r\n"好,对","好,对"\r\n'.encode()
    )
    assert read_corrections(messy) == read_corrections(clean)
    messy.write_text("Right;Wrong\n他很高兴;他很高心\n", encoding="utf-8")
    assert read_corrections(messy) == read_corrections(clean)[:1]
    messy.write_text("id,Correct,note,Original\n7,他很高兴,,他很高心\n", encoding="utf-8")
    assert read_corrections(messy) == read_corrections(clean)[:1]
    messy.write_text("1,他很高心,他很高兴\n", encoding="utf-8")
    with pytest.raises(JaxlangError, match="row 1 has more than two cells"):
        read_corrections(messy)
    clean.write_text("他很高心\t他很高兴\n好\t好的\n", encoding="utf-8")
    assert read_corrections(clean)[1] == ("好", "好的")
    clean.write_text("他很高心\t他很高兴\n好\n", encoding="utf-8")
    with pytest.raises(JaxlangError, match="row 2 needs a wrong text and a right"):
        read_corrections(clean)


@pytest.mark.parametrize(
    "header",
    [
        "correct_text,wrong_text",
        "CorrectSentence,IncorrectSentence",
        "tgt,src",
        "text,typo",
        "正确文本,错误文本",
        "正確的句子,不正確的句子",
        "纠错后,纠错前",
        "修改后,原文",
    ],
)
def test_a_header_says_which_text_is_wrong(tmp_path, header):
    path = tmp_path / "errors.csv"
    for step in (1, -1):
        names, row = header.split(",")[::step], ["按时完成", "按时玩成"][::step]
        path.write_text("\n".join(map(",".join, [names, row] * 2)), encoding="utf-8")
        assert read_corrections(path) == [("按时玩成", "按时完成")] * 2


@pytest.mark.parametrize("header", ["a,b", "wrong,error", "right,fixed,wrong", "id,text,label"])
def test_an_ambiguous_header_is_refused(tmp_path, header):
    (tmp_path / "errors.csv").write_text(f"{header}\n按时完成,按时玩成\n", encoding="utf-8")
    with pytest.raises(JaxlangError, match=r"header in row 1 .* does not say which"):
        read_corrections(tmp_path / "errors.csv")


def test_no_corrected_sentence_is_in_two_splits(errors_file):
    splits = split_corrections(str(errors_file), "utf-8", seed=0)
    sentences = [{row.right for row in split} for split in splits]
    assert sum(map(len, splits)) == 600
    assert sum(map(len, sentences)) == len(set.union(*sentences)) > len(sentences[0])


def test_characters_that_share_their_parts_look_alike(unihan):
    similarity = look_alikes(unihan, "葡蝶朋")
    assert similarity[0, 1] == similarity[1, 0] > similarity[0, 2] == 0


def test_a_quantised_weight_is_within_half_a_step(cloze_config):
    matrix = np.random.default_rng(0).normal(size=(5, 7)).astype(np.float32) * np.arange(5)[:, None]
    restored = ModelFile(cloze_config, None, (), "", quantised({"w": matrix})).weight("w")
    assert (np.abs(restored - matrix) <= np.abs(matrix).max(1, keepdims=True) / 253).all()
