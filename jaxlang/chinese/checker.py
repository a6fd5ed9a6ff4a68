"""From documents to typos: the prose, its scored edits, and the way back."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy.special

from jaxlang.chinese.alignment import Stream, TypedText, encode_texts
from jaxlang.chinese.cascade import scored_edits
from jaxlang.chinese.document_features import Bigrams, in_document, telling_bigrams
from jaxlang.chinese.documents.formats import read_prose
from jaxlang.chinese.documents.prose import Prose
from jaxlang.chinese.edits import Edits
from jaxlang.chinese.parts import Parts
from jaxlang.chinese.protection import protected_spans
from jaxlang.chinese.reduplication import without_reduplications
from jaxlang.chinese.replacements import Replacements
from jaxlang.chinese.typo_reranker import best_of_touching
from jaxlang.data.corpus.normalise import HAN
from jaxlang.data.vocabulary import PAD
from jaxlang.predictions import Typo


class Options(NamedTuple):
    threshold: float
    protected: tuple[str, ...]
    format: str
    replacements: Replacements


class _Found(NamedTuple):
    """An edit, with offsets into the prose."""

    start: int
    end: int
    suggestion: str
    log_odds: float
    bigrams: list[int]  # The fields of `Bigrams`.


def _located(parts: Parts, stream: Stream, edits: Edits) -> Iterator[tuple[int, _Found]]:
    bigrams = telling_bigrams(parts.ngrams, stream.tokens, stream.bounds, edits)
    for first, end, tokens, _, log_odds, *own in zip(*edits, *bigrams, strict=True):
        owner, start = stream.origin(first)
        suggestion = parts.spell(tokens[tokens != PAD])
        yield owner, _Found(start, int(start + end - first), suggestion, log_odds, own)


def _model_typos(
    parts: Parts, text: TypedText, found: list[_Found], least: float
) -> Iterator[Typo]:
    if not found:
        return
    *_, log_odds, bigrams = map(np.array, zip(*found, strict=True))
    tokens = parts.vocabulary.encode(text.normal)
    log_odds = in_document(log_odds, Bigrams(*bigrams.T), tokens, parts.is_han[tokens].sum())
    for edit, prob in zip(found, scipy.special.expit(log_odds).tolist(), strict=True):
        if prob >= least:
            typed = text.typed[edit.start : edit.end]
            suggestion = text.as_typed(edit.suggestion, edit.start, edit.end)
            if suggestion != typed:
                yield Typo(edit.start, edit.end, typed, suggestion, prob)


def _listed_typos(prose: Prose, replacements: Replacements) -> list[Typo]:
    """The user's word is final, so the model may not edit a form that is listed."""
    typos = []
    for match in replacements.matches(prose.text):
        if match.found != match.suggestion:
            typos += prose.locate(match)
        prose.lock(match.start, match.end)
    return typos


def find_typos(parts: Parts, documents: list[str], options: Options) -> list[list[Typo]]:
    proses = [read_prose(document, options.format) for document in documents]
    texts = [TypedText(prose.text, parts.vocabulary) for prose in proses]
    found: list[list[_Found]] = [[] for _ in texts]
    for stream in encode_texts(texts, HAN, parts.vocabulary):
        edits = scored_edits(parts, stream.tokens, stream.bounds)
        edits = best_of_touching(without_reduplications(parts, stream.tokens, edits))
        for owner, edit in _located(parts, stream, edits):
            found[owner].append(edit)
    answers = []
    for prose, text, own in zip(proses, texts, found, strict=True):
        for span in protected_spans(text, options.protected):
            prose.lock(*span)
        typos = _listed_typos(prose, options.replacements)
        for typo in _model_typos(parts, text, own, options.threshold):
            typos += prose.locate(typo)
        answers.append(sorted(typos))
    return answers
