import dataclasses
import json
import random
import shutil
from types import SimpleNamespace

import jax
import numpy as np
import pytest

import jaxlang
from jaxlang import JaxlangError
from jaxlang.cli import main
from jaxlang.config import (
    CNNConfig,
    Config,
    CorpusData,
    RecurrentClozeConfig,
    TransformerConfig,
    WordData,
    varied,
)
from jaxlang.data.vocabulary import SPECIAL_TOKENS, UNK, Vocabulary
from jaxlang.models.saved import construct, named_weights, with_weights
from jaxlang.tasks.cloze import ClozeTask
from jaxlang.training.fine_tuning import inherit
from jaxlang.weights import ModelFile
from tests.helpers import TOKENS, assert_close, config_for, random_model, random_words

pytestmark = pytest.mark.usefixtures("without_curves")
OLD = Vocabulary("".join(map(chr, range(97, 97 + TOKENS - SPECIAL_TOKENS))))
NEW = OLD.extended(Vocabulary("βaγ"))


def parent_and_child(model_config, data, labels=()):
    parent = random_model(model_config)
    weights = jax.device_get(named_weights(parent))
    file = ModelFile(config_for(model_config), OLD, tuple("wxyz"), "", weights)
    config = Config(data=data, model=model_config)
    abstract = jax.eval_shape(lambda: construct(config, len(NEW), len(labels), jax.random.key(0)))
    fresh = {name: np.zeros(w.shape, np.float32) for name, w in named_weights(abstract).items()}
    inherited = inherit(fresh, SimpleNamespace(vocabulary=NEW, labels=labels), file)
    return parent, with_weights(abstract, jax.device_put(inherited))


@pytest.mark.parametrize(
    "model",
    [CNNConfig(embedding=8, filters=3), TransformerConfig(width=8, heads=2, feed_forward=8)],
    ids=["cnn", "transformer"],
)
def test_shared_labels_keep_their_logits(model):
    parent, child = parent_and_child(model, WordData(max_length=12), ("z", "new", "x"))
    tokens = random_words(np.random.default_rng(0), 4)
    before, after = jax.device_get(jax.jit(lambda a, b: (a(tokens), b(tokens)))(parent, child))
    assert_close(after[:, [0, 2]], before[:, [3, 1]])


def test_known_characters_keep_their_odds_under_an_adaptive_softmax():
    config = RecurrentClozeConfig(embedding=8, width=6, cutoffs=(7,))
    models = parent_and_child(config, CorpusData(window=9))
    inputs = random_words(np.random.default_rng(0), 4), np.ones(4, np.int32)
    before, after = jax.device_get(jax.jit(lambda *ms: [m(*inputs) for m in ms])(*models))
    head, tail = slice(SPECIAL_TOKENS, SPECIAL_TOKENS + 7), slice(SPECIAL_TOKENS + 7, TOKENS)
    assert_close(after[:, head], before[:, head])
    assert_close(np.diff(after[:, tail]), np.diff(before[:, tail]))


def test_a_corpus_uses_known_characters_however_rare(cloze_config, chinese_file, tmp_path):
    cloze_config.data.path = tmp_path / "text.txt"
    text = chinese_file.read_text("utf-8") + "今天我们非常高兴鑫火车站。\n"
    cloze_config.data.path.write_text(text, "utf-8")
    alone, task = ClozeTask(cloze_config), ClozeTask(cloze_config, Vocabulary("龘鑫"))
    assert task.vocabulary.characters == "龘鑫" + alone.vocabulary.characters
    assert UNK in alone.corpus.tokens() and UNK not in task.corpus.tokens()
    assert task.fingerprint == alone.fingerprint


def test_a_run_learns_new_characters_and_labels_and_outlives_its_parent(
    word_config, words_file, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    word_config.train.steps = 20
    jaxlang.train(word_config, "base")
    parent, rng = ModelFile.load("base"), random.Random(0)
    rows = [row for row in words_file.read_text("utf-8").splitlines() if row.endswith("\tno")]
    rows += [f"{''.join(rng.choices('αβγδ7', k=5))}\tel" for _ in range(200)]
    (tmp_path / "new.tsv").write_text("\n".join(rows), "utf-8")

    tuned = varied(word_config, data={"path": "new.tsv"}, train={"init_from": "base"})
    for config, workdir, cause in [
        (tuned, "base", "is the run to fine-tune"),
        (varied(tuned, model={"pooling": "mean"}), "other", "model.pooling='max', not 'mean'"),
        (dataclasses.replace(tuned, model=TransformerConfig()), "other", "is a cnn model"),
        (varied(tuned, train={"init_from": "absent"}), "other", "no such model file"),
    ]:
        with pytest.raises(JaxlangError, match=cause):
            jaxlang.train(config, workdir)
    assert not (tmp_path / "other").exists()

    flags = "train.init_from=base data.path=new.tsv train.steps=100 train.learning_rate=0.02"
    command = ["train", "--json", *(f"--config.{flag}" for flag in flags.split())]
    assert main(command) == 0
    result, child = json.loads(capsys.readouterr().out), ModelFile.load("runs/base-tuned")
    assert result["accuracy"] > 0.95 and set(child.labels) == {"no", "el"}
    assert child.vocabulary.characters.startswith(parent.vocabulary.characters)
    assert set("αβγδ7") < set(child.vocabulary.characters)
    unseen = parent.vocabulary.encode("p")  # Only weight decay moves its embedding.
    assert_close(
        *(file.weights["encoder.embedding.table"][unseen] for file in (child, parent)), 0.02
    )

    shutil.rmtree("base")
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out) == result == jaxlang.evaluate("runs/base-tuned")
