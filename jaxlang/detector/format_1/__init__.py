"""Reading the detector files of release 0.1: two lexicons, a network and a reranker."""

from jaxlang.weights import ModelFile


def is_format_1(file: ModelFile) -> bool:
    return "common.rows" in file.weights
