import json

import numpy as np
import pytest
import safetensors.numpy


@pytest.fixture(scope="session")
def bert_folder(tmp_path_factory):
    """A tiny random BERT, with the array names of the original checkpoints."""
    folder, rng, width = tmp_path_factory.mktemp("bert"), np.random.default_rng(0), 32
    pieces = "[PAD] [UNK] [CLS] [SEP] [MASK] \u2028 jax ， 。".split(" ")
    pieces += "我们的朋友在学习系今天图书馆非常高兴火车站电脑问题咖啡蝴蝶葡萄"
    arrays = {"cls.predictions.bias": rng.normal(size=len(pieces))}
    for kind, rows in {"word": len(pieces), "position": 128, "token_type": 2}.items():
        arrays[f"bert.embeddings.{kind}_embeddings.weight"] = rng.normal(0, 0.3, (rows, width))
    norms, dense = (
        ["bert.embeddings", "cls.predictions.transform"],
        ["cls.predictions.transform.dense"],
    )
    for layer in (f"bert.encoder.layer.{i}" for i in range(2)):
        norms += [f"{layer}.attention.output", f"{layer}.output"]
        dense += [f"{layer}.attention.self.{name}" for name in ("query", "key", "value")]
        dense += [
            f"{layer}.{name}.dense" for name in ("attention.output", "intermediate", "output")
        ]
    for name in norms:
        arrays[f"{name}.LayerNorm.gamma"] = rng.uniform(0.5, 1.5, width)
        arrays[f"{name}.LayerNorm.beta"] = rng.normal(0, 0.3, width)
    for name in dense:
        arrays[f"{name}.weight"] = rng.normal(0, width**-0.5, (width, width))
        arrays[f"{name}.bias"] = rng.normal(0, 0.3, width)
    arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
    safetensors.numpy.save_file(arrays, folder / "model.safetensors", {"format": "pt"})
    config = {
        "model_type": "bert",
        "vocab_size": len(pieces),
        "hidden_size": width,
        "intermediate_size": width,
        "num_hidden_layers": 2,
        "num_attention_heads": 4,
        "max_position_embeddings": 128,
    }
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.txt").write_text("\n".join(pieces), encoding="utf-8")
    return folder
