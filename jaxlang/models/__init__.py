"""The models, as Flax NNX modules, and their files."""

from jaxlang.models.classifiers import CharCNN, Classifier, GRUClassifier, TransformerClassifier
from jaxlang.models.cloze import BiGRUCloze, Cloze, TransformerCloze
from jaxlang.models.inference import classify
from jaxlang.models.saved import load_model
from jaxlang.models.saving import save_model

__all__ = [
    "BiGRUCloze",
    "CharCNN",
    "Classifier",
    "Cloze",
    "GRUClassifier",
    "TransformerClassifier",
    "TransformerCloze",
    "classify",
    "load_model",
    "save_model",
]
