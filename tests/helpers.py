import json
from importlib.util import find_spec

import jax
import numpy as np
import pytest

from jaxlang.config import Config, CorpusData, WordData
from jaxlang.config.models import ClozeConfig
from jaxlang.data.vocabulary import END, SPECIAL_TOKENS, START
from jaxlang.models.saved import construct, named_weights, with_weights
from jaxlang.weights import ModelFile

TOKENS, CLASSES = 23, 4
needs_onnx = pytest.mark.skipif(
    not find_spec("onnxruntime"), reason="onnxruntime has no build for Python 3.15"
)


def config_for(model):
    data = CorpusData(window=9) if isinstance(model, ClozeConfig) else WordData(max_length=7)
    return Config(data=data, model=model)


def random_model(model_config, seed=0):
    """Every weight is random, so that no zero bias or query hides a fault."""
    config, rng = config_for(model_config), np.random.default_rng(seed)
    abstract_model = jax.eval_shape(lambda: construct(config, TOKENS, CLASSES, jax.random.key(0)))
    weights = {
        name: rng.uniform(0.5, 1.5, leaf.shape)
        if name.endswith(("var", "scale"))
        else rng.normal(0, 0.4, leaf.shape)
        for name, leaf in named_weights(abstract_model).items()
    }
    return with_weights(
        abstract_model, {name: jax.device_put(w.astype(np.float32)) for name, w in weights.items()}
    )


def random_words(rng, batch, time=9):
    """Marked and padded rows. The first has one letter and the last has no padding."""
    lengths = np.r_[3, rng.integers(3, time + 1, batch - 2), time]
    tokens = rng.integers(SPECIAL_TOKENS, TOKENS, (batch, time))
    tokens[:, 0], tokens[np.arange(batch), lengths - 1] = START, END
    return (tokens * (np.arange(time) < lengths[:, None])).astype(np.int32)


def assert_close(actual, expected, tolerance=2e-5):
    def check(a, b):
        np.testing.assert_allclose(
            a, b, rtol=tolerance, atol=tolerance * max(1, np.abs(b).max()), equal_nan=False
        )

    jax.tree.map(check, actual, expected)


def records(folder):
    lines = map(json.loads, (folder / "metrics.jsonl").read_text().splitlines())
    return [{name: value for name, value in line.items() if "second" not in name} for line in lines]


def assert_same_run(folder, expected):
    assert records(folder) == records(expected)
    np.testing.assert_equal(ModelFile.load(folder).weights, ModelFile.load(expected).weights)
