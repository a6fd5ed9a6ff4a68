"""Sentences with made-up typos, for a spelling judge to learn from."""

import random
from collections.abc import Sequence

import numpy as np
import regex

from jaxlang.chinese.build.corrections import Correction
from jaxlang.chinese.mixture import around, clues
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


def invent_typos(parts: Parts, sentences: Sequence[str], seed: int) -> list[Correction]:
    """Like an input method's slips, these favour characters that fit their neighbours."""
    rng, confusions = np.random.default_rng(seed), parts.confusions
    tokens, bounds = encode_passages(sentences, parts.vocabulary)
    chosen = (confusions.meant[:, -1][tokens] != UNK) & (rng.random(len(tokens)) < _TYPO_RATE)
    places = np.flatnonzero(chosen)
    slips = confusions.meant[tokens[places]]  # Likeness goes both ways.
    context = around(tokens, bounds, places, parts.ngrams.reach)
    fit = clues(parts.ngrams, context, slips, 0.0 * slips, left_only=False)[..., 2:].sum(-1)
    scores = confusions.log_chances(tokens[places]) + 0.4 * fit + rng.gumbel(size=slips.shape)
    picks = slips[np.arange(len(slips)), np.where(slips == UNK, -np.inf, scores).argmax(1)]
    text = list(joined(sentences))
    for place, character in zip(places, parts.spell(picks), strict=True):
        text[place] = character
    wrong = "".join(text)[1:-1].split("\n\n")
    return [Correction(*row) for row in zip(wrong, sentences, strict=True)]
