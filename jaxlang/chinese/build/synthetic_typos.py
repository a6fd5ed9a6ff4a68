"""Sentences with made-up typos, for a spelling reranker to learn from."""

import random
from collections.abc import Sequence

import numpy as np
import regex

from jaxlang.chinese.build.corrections import Correction
from jaxlang.chinese.mixture import around, mixture_features
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.normalise import HAN
from jaxlang.data.corpus.windows import encode_passages, joined
from jaxlang.data.vocabulary import UNK

_TYPO_RATE = 0.01
_SENTENCE = regex.compile(r"[^。!?]+[。!?”]*")


def sentences_of(passages: Sequence[str], seed: int) -> list[str]:
    """Runs of one or two sentences. A tenth are cut anywhere, as in text with wrapped lines."""
    rng, pieces = random.Random(seed), []
    for passage in passages:
        sentences = _SENTENCE.findall(passage)
        while sentences:
            count = rng.choice((1, 1, 2))
            piece, sentences = "".join(sentences[:count]), sentences[count:]
            cut = rng.randrange(len(piece)) if rng.random() < 0.1 else 0
            pieces += [piece[:cut].strip(), piece[cut:].strip()]
    return list(filter(HAN.search, pieces))


def add_typos(parts: Parts, sentences: Sequence[str], seed: int) -> list[Correction]:
    """Like an input method's typos, these favour characters that fit their neighbours."""
    rng, confusion_sets = np.random.default_rng(seed), parts.confusion_sets
    tokens, bounds = encode_passages(sentences, parts.vocabulary)
    chosen = (confusion_sets.intended[:, -1][tokens] != UNK) & (
        rng.random(len(tokens)) < _TYPO_RATE
    )
    positions = np.flatnonzero(chosen)
    typos = confusion_sets.intended[tokens[positions]]  # Likeness goes both ways.
    context = around(tokens, bounds, positions, parts.ngrams.reach)
    fit = mixture_features(parts.ngrams, context, typos, 0.0 * typos, left_only=False)[..., 2:].sum(
        -1
    )
    scores = (
        confusion_sets.channel_log_probs(tokens[positions])
        + 0.4 * fit
        + rng.gumbel(size=typos.shape)
    )
    picks = typos[np.arange(len(typos)), np.where(typos == UNK, -np.inf, scores).argmax(1)]
    text = list(joined(sentences))
    for position, character in zip(positions, parts.spell(picks), strict=True):
        text[position] = character
    wrong = "".join(text)[1:-1].split("\n\n")
    return [Correction(*row) for row in zip(wrong, sentences, strict=True)]
