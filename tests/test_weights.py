import numpy as np
import pytest
import safetensors.numpy

from jaxlang import JaxlangError, weights
from jaxlang.config import from_dict, load_config, to_dict
from jaxlang.config.experiment import shipped_configs
from jaxlang.data.vocabulary import Vocabulary
from jaxlang.pretrained import SHIPPED
from jaxlang.weights import ModelFile

FILE = ModelFile(
    load_config("gru"), Vocabulary("aß𠀀"), ("no", "de"), "0", {"w": np.arange(6.0).reshape(2, 3).T}
)


@pytest.mark.parametrize("name", shipped_configs())
def test_shipped_configs_are_valid_and_survive_saving(name):
    config = load_config(name)
    config.check()
    assert from_dict(to_dict(config)) == config


def test_a_file_comes_back_whole(tmp_path):
    FILE.save(tmp_path / "model.safetensors")
    loaded = ModelFile.load(tmp_path)
    assert (loaded.config, loaded.vocabulary, loaded.labels) == (
        FILE.config,
        FILE.vocabulary,
        FILE.labels,
    )
    np.testing.assert_equal(loaded.weights, FILE.weights)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_zeroed_stretch_of_a_shipped_model_is_found(name, tmp_path):
    content = bytearray(SHIPPED[name].read_bytes())
    content[len(content) // 2 : len(content) // 2 + 4096] = bytes(4096)
    (tmp_path / "model.safetensors").write_bytes(content)
    with pytest.raises(JaxlangError, match="fails its checksum"):
        ModelFile.load(tmp_path)


def test_files_that_cannot_be_read(tmp_path, monkeypatch):
    path = tmp_path / "model.safetensors"
    FILE.save(path)
    good = path.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(weights, "FORMAT_VERSION", 99)
        FILE.save(path)
    for content, message in [
        (path.read_bytes(), "format 99 is newer"),
        (path.read_bytes()[:-9], "truncated"),
        (good[:-24] + bytes(8) + good[-16:], "damaged .w fails its checksum"),
        (safetensors.numpy.save({"w": np.ones(1)}), "not a jaxlang model"),
    ]:
        path.write_bytes(content)
        with pytest.raises(JaxlangError, match=message):
            ModelFile.load(path)
