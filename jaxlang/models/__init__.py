"""The models. Call one with a `key` to train it, and without to predict."""

from jaxlang.models.classifiers import CharCNN, GRUClassifier, TransformerClassifier
from jaxlang.models.cloze import BiGRUCloze, TransformerCloze
from jaxlang.models.saved import load_model
from jaxlang.models.saving import save_model

__all__ = [
    "BiGRUCloze",
    "CharCNN",
    "GRUClassifier",
    "TransformerClassifier",
    "TransformerCloze",
    "load_model",
    "save_model",
]
