import json
import unicodedata
import zipfile

import numpy as np
import pytest

from jaxlang import JaxlangError
from jaxlang.cli import main
from jaxlang.config import (
    CNNConfig,
    RecurrentClozeConfig,
    RecurrentConfig,
    TransformerClozeConfig,
    TransformerConfig,
)
from jaxlang.data.text import normalise_word
from jaxlang.data.vocabulary import UNK, Vocabulary
from jaxlang.export import export_model, formats
from jaxlang.export.network import Network
from jaxlang.models.saved import named_weights
from jaxlang.pretrained import SHIPPED
from jaxlang.weights import ModelFile
from tests.helpers import CLASSES, TOKENS, assert_close, config_for, needs_onnx, random_model

FORMATS = [pytest.param("onnx", marks=needs_onnx), "stablehlo"]
SMALL = {"embedding": 8, "width": 6}
ATTENDING = {"width": 8, "heads": 2, "depth": 1, "feed_forward": 12}
MODELS = {
    "cnn": CNNConfig(embedding=8, filters=3, widths=(2, 5), depth=2),
    "gru": RecurrentConfig(**SMALL),
    "bilstm": RecurrentConfig(
        **SMALL, cell="lstm", direction="both", pooling="last", merge="weighted"
    ),
    "transformer": TransformerConfig(**ATTENDING),
    "bigru": RecurrentClozeConfig(**SMALL),
    "lstm": RecurrentClozeConfig(**SMALL, cell="lstm", direction="forward", pooling="none"),
    "every_position": RecurrentClozeConfig(
        **SMALL, objective="every_position", tied=True, cutoffs=(7,), feed_forward=5, left_head=True
    ),
    "cloze_transformer": TransformerClozeConfig(**ATTENDING),
}


def saved(name, folder):
    vocabulary = Vocabulary("".join(map(chr, range(97, 97 + TOKENS - 5))))
    weights = named_weights(random_model(MODELS[name]))
    file = ModelFile(config_for(MODELS[name]), vocabulary, tuple("wxyz"[:CLASSES]), "", weights)
    file.save(folder / "model.safetensors")
    return file


@pytest.fixture
def short_alphabet(monkeypatch):
    monkeypatch.setattr("jaxlang.export.description.CODE_POINTS", 128)
    monkeypatch.setattr("jaxlang.export._CHECKED_SHAPES", [(1, 3)])


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", MODELS)
def test_an_export_matches_the_model_at_other_shapes(
    name, format, tmp_path, short_alphabet, mixed_types
):
    left_only = (name, format) == ("every_position", "stablehlo")
    network = Network(saved(name, tmp_path), left_only)
    export_model(tmp_path, tmp_path / "out", format, left_only)
    exported = formats.FORMATS[format].load(tmp_path / "out")
    for inputs in map(network.sample, [(4, 13), (7, 5)][: 1 + (format == "onnx")]):
        assert_close(exported(*inputs), network.reference(*inputs), 1e-4)
    if format == "stablehlo":
        assert json.loads(zipfile.ZipFile(tmp_path / "out").read("jaxlang.json"))["encoding"][
            "b"
        ] == [6]


def test_a_faulty_export_is_not_written(tmp_path, monkeypatch, short_alphabet):
    saved("cnn", tmp_path)
    monkeypatch.setattr(Network, "reference", lambda *_: np.full((1, CLASSES), np.nan))
    with pytest.raises(JaxlangError, match="differs from the model"):
        export_model(tmp_path, tmp_path / "out", "stablehlo")
    assert [path.name for path in tmp_path.iterdir()] == ["model.safetensors"]


@pytest.mark.parametrize("format", FORMATS)
def test_the_suffix_chooses_the_format_and_only_such_an_export_is_replaced(
    format, tmp_path, short_alphabet, mixed_types
):
    saved("cnn", tmp_path)
    output = tmp_path / f"net.{format}"
    for foreign in (b"my notes", b"", (tmp_path / "model.safetensors").read_bytes()):
        output.write_bytes(foreign)
        with pytest.raises(JaxlangError, match="is not a jaxlang export"):
            export_model(tmp_path, output)
        assert output.read_bytes() == foreign
    assert main(["export", str(tmp_path), f"--output={output}", "--force"]) == 0
    export_model(tmp_path, output)
    assert formats.FORMATS[format].load(output)(np.int32([[2, 6, 3]])).shape == (1, CLASSES)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("model.safetensors", "model file's name"), ("a.onnx", "end the name"), ("", "regular file")],
)
def test_outputs_that_force_does_not_allow(name, cause, tmp_path):
    saved("cnn", tmp_path)
    (tmp_path / "folder").mkdir()
    before = (tmp_path / "model.safetensors").read_bytes()
    with pytest.raises(JaxlangError, match=cause):
        export_model(tmp_path, tmp_path / (name or "folder"), "stablehlo", force=True)
    assert (tmp_path / "model.safetensors").read_bytes() == before


@needs_onnx
def test_the_rules_in_the_file_encode_words_as_the_library_does(tmp_path, capsys, mixed_types):
    assert main(["export", "detector", f"--output={tmp_path}/d.onnx"]) == 0
    assert main(["export", "detector", f"--output={tmp_path}/d.onnx"]) == 2
    assert "exists" in capsys.readouterr().err
    session = pytest.importorskip("onnxruntime").InferenceSession(tmp_path / "d.onnx")
    table = json.loads(session.get_modelmeta().custom_metadata_map["jaxlang"])["encoding"]
    vocabulary = ModelFile.load(SHIPPED["detector"]).vocabulary
    for word in ["STRAẞE", "L'e\u0301te\u0301 2", "İstanbul", "ΟΔΌΣ", "हिन्दी", "كِتَاب", "ｆｉᚠ™"]:
        tokens = [
            token
            for c in unicodedata.normalize("NFC", word)
            for token in table.get(c, [UNK] * (unicodedata.category(c)[0] in "LM"))
        ]
        assert tokens == vocabulary.encode(normalise_word(word)).tolist()
