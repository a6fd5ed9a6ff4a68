import dataclasses
import inspect

import chex
import numpy as np
import pytest

import jaxlang
from jaxlang import JaxlangError
from jaxlang.config import CNNConfig, RecurrentClozeConfig, varied
from jaxlang.data.vocabulary import Vocabulary
from jaxlang.models import load_model, save_model
from jaxlang.models.saved import named_weights
from jaxlang.weights import ModelFile
from tests.helpers import config_for, random_model

CNN = CNNConfig(embedding=8, filters=3)
LETTERS, LABELS = Vocabulary("abcdefghijklmnopqr"), ["w", "x", "y", "z"]


@pytest.mark.parametrize(
    ("settings", "labels"), [(CNN, LABELS), (RecurrentClozeConfig(embedding=8, width=6), [])]
)
def test_a_saved_model_loads_as_it_was(settings, labels, tmp_path):
    model = random_model(settings)
    weights = named_weights(model)
    model.train()
    path = save_model(tmp_path / "new/run", model, config_for(settings), LETTERS, labels)
    loaded, file = load_model(tmp_path / "new/run")
    chex.assert_trees_all_equal(named_weights(loaded), weights)
    assert (file.config.model, file.vocabulary, list(file.labels)) == (settings, LETTERS, labels)
    assert save_model(path, loaded, file.config, file.vocabulary, file.labels) == path
    with pytest.raises(JaxlangError, match="no held-out data"):
        jaxlang.evaluate(path)


def test_the_predictor_reads_every_character_of_the_vocabulary(tmp_path):
    model, vocabulary = random_model(CNN), Vocabulary("abcdefgh0123456 -/")
    path = save_model(tmp_path / "codes.safetensors", model, config_for(CNN), vocabulary, LABELS)
    logits = np.asarray(model(vocabulary.encode_words(["a-1 2"], 7)))[0]
    best = jaxlang.LanguageDetector.load(path).rank("A-1 2")[0]
    assert best == (LABELS[logits.argmax()], pytest.approx(1 / np.exp(logits - logits.max()).sum()))


@pytest.mark.parametrize(
    ("config", "vocabulary", "labels", "cause"),
    [
        (config_for(CNN), LETTERS, LABELS[:3], "head.* does not fit"),
        (config_for(CNN), LETTERS, list("wxyy"), "each different"),
        (config_for(CNN), Vocabulary("abc"), LABELS, "embedding.* does not fit"),
        (config_for(CNN), Vocabulary("Abcdefghijklmnopqr"), LABELS, "has 'A'"),
        (varied(config_for(CNN), model={"pooling": "mean"}), LETTERS, LABELS, "outputs differ"),
    ],
)
def test_a_wrong_description_is_refused(config, vocabulary, labels, cause, tmp_path):
    with pytest.raises(JaxlangError, match=cause):
        save_model(tmp_path, random_model(CNN), config, vocabulary, labels)
    assert not any(tmp_path.iterdir())


def test_a_runs_model_is_replaced_only_by_force(tmp_path):
    arguments = tmp_path, random_model(CNN), config_for(CNN), LETTERS, LABELS
    path = save_model(*arguments)
    dataclasses.replace(ModelFile.load(path), data_fingerprint="from a run").save(path)
    with pytest.raises(JaxlangError, match="not a file from save_model"):
        save_model(*arguments)
    assert ModelFile.load(path).data_fingerprint == "from a run"
    assert ModelFile.load(save_model(*arguments, force=True)).data_fingerprint == ""


def test_labels_that_are_numbers_are_refused(tmp_path):
    with pytest.raises(JaxlangError, match="must be strings"):
        # Without the type check that only the tests add.
        inspect.unwrap(save_model)(tmp_path, random_model(CNN), config_for(CNN), LETTERS, range(4))
