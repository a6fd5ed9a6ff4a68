import json
import shutil

import numpy as np
import pytest

from jaxlang import CharPredictor, JaxlangError
from jaxlang.chinese.bert_checkpoint import open_checkpoint
from jaxlang.chinese.bert_features import Probe
from jaxlang.chinese.bert_passes import Bert
from jaxlang.cli import main
from jaxlang.data.corpus.windows import encode_passages
from jaxlang.data.vocabulary import BLANK, SPECIAL_TOKENS, Vocabulary

VOCABULARY = Vocabulary("我们的朋友在学习 jax,。")


@pytest.fixture(scope="module")
def bert(bert_folder):
    return Bert(open_checkpoint(bert_folder), VOCABULARY)


@pytest.fixture(scope="module")
def oracle(bert_folder):
    """The log-probabilities of the first eight characters, at some of a row's word pieces."""
    torch, transformers = map(pytest.importorskip, ("torch", "transformers"))
    model = transformers.BertForMaskedLM.from_pretrained(bert_folder).eval()
    ids = open_checkpoint(bert_folder).tokens

    def log_probs(pieces, at):
        row = torch.tensor([[ids[piece] for piece in ["[CLS]", *pieces.split(), "[SEP]"]]])
        logits = model(row).logits[0, 1:][at].detach()
        return logits[:, [ids[c] for c in VOCABULARY.characters[:8]]].log_softmax(-1).numpy()

    return log_probs


def assert_agrees(log_probs, expected):
    """Within int8's rounding, which is far less than the spread of the values."""
    ours = log_probs[:, SPECIAL_TOKENS:][:, :8]
    assert expected.std() > 1
    np.testing.assert_allclose(
        ours - np.logaddexp.reduce(ours, 1, keepdims=True), expected, atol=0.25, equal_nan=False
    )


def test_it_agrees_with_transformers(bert, oracle):
    tokens, bounds = encode_passages(["朋友", "我们在学习 jax,的朋友。"], VOCABULARY)
    ((_, unmasked),) = bert.unmasked(tokens, bounds, np.array([5, 9, 15]))
    assert_agrees(unmasked, oracle("我 们 在 学 习 jax ， 的 朋 友 。", [0, 4, 7]))
    blanks = bert.blanks(tokens, bounds, np.array([2]), left_only=False)
    assert_agrees(blanks, oracle("朋 [MASK] 。", [1]))


def test_probes_that_lie_apart_share_a_pass(bert, oracle):
    tokens, bounds = encode_passages(["我们的朋友在学习的朋友"], VOCABULARY)
    insert, mask = Probe(2, 2, (BLANK,), (0,)), Probe(10, 11, (BLANK,), (0,))
    delete = Probe(3, 4, (), (-1, 0))
    found = bert.probe(tokens, bounds, [mask, delete, insert])
    shared = oracle("我 [MASK] 们 的 朋 友 在 学 习 的 [MASK] 友 。", [1, 10])
    assert_agrees(np.concatenate([found[insert], found[mask]]), shared)
    assert_agrees(found[delete], oracle("我 们 朋 友 在 学 习 的 朋 友 。", [1, 2]))


def test_the_large_model_does_every_job_with_any_checkpoint(bert_folder, capsys):
    large, small = CharPredictor.load("large", bert=bert_folder), CharPredictor.load()
    texts = ["我们的的朋友在学习。" * 12, "", "abc", "的", "朋友在学系 jax 2"]
    found = large.check(texts, threshold=0)
    assert found == [large.check(text, threshold=0) for text in texts]
    assert found[0] not in ([], small.check(texts[0], threshold=0))
    assert large.fill("我们的_友") != small.fill("我们的_友")
    assert large.complete("我们的") != small.complete("我们的")
    assert main(["fill", "我们在__", "--model=large", f"--bert={bert_folder}"]) == 0
    assert len(capsys.readouterr().out.splitlines()) == 3


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("vocab.txt", None, "has no vocab.txt"),
        ("vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nthe", "not a Chinese BERT"),
        ("model.safetensors", "cut short", "damaged"),
        ("config.json", json.dumps({"n_layer": 2}), "not a BERT checkpoint"),
    ],
)
def test_a_bad_checkpoint_is_named(bert_folder, tmp_path, name, content, cause):
    path = shutil.copytree(bert_folder, tmp_path / "bert") / name
    path.write_text(content) if content else path.unlink()
    with pytest.raises(JaxlangError, match=cause):
        CharPredictor.load("large", bert=path.parent)


def test_an_unreachable_hub_gets_one_line(monkeypatch):
    def refuse(*_, **__):
        raise RuntimeError("not an OSError")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", refuse)
    with pytest.raises(JaxlangError, match="cannot download google-bert/bert-base-chinese"):
        CharPredictor.load("large")
