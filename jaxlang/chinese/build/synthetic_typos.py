"""Sentences with made-up typos, for the rerankers to learn from."""

import random
from collections.abc import Sequence

import numpy as np
import regex
from numpy.random import Generator

from jaxlang.chinese.build.corrections import Correction
from jaxlang.chinese.edits import Kind
from jaxlang.chinese.hashed_runs import hash_rows
from jaxlang.chinese.lexicon import IDIOM
from jaxlang.chinese.mixture import mixture_features
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.normalise import HAN
from jaxlang.data.corpus.windows import around, encode_passages, joined
from jaxlang.data.vocabulary import UNK

# For each character. Idioms are rare in text, and would otherwise get too few typos to learn from.
_TYPO_RATE, _IDIOM_RATE, _OTHER_RATE = 0.008, 0.05, 0.008
_SHARES = {
    Kind.WORD: 0.3,
    Kind.SWAPPED: 0.08,
    Kind.MISSING: 0.22,
    Kind.EXTRA: 0.2,
    Kind.DOUBLED: 0.2,
}
_WHOLE_WORD = 0.35  # Of doubled errors.
_AS_CLAUSES, _CUT = 0.15, 0.03  # Of sentences.
_CLAUSE = regex.compile(r"[^。!?,;:]{5,}")
_SENTENCE = regex.compile(r"[^。!?]+[。!?”]*")


def sentences_of(passages: Sequence[str], seed: int) -> list[str]:
    """Runs of one or two sentences, and the fragments that headings and wrapped lines make."""
    rng, pieces = random.Random(seed), list[str]()
    for passage in passages:
        sentences = _SENTENCE.findall(passage)
        while sentences:
            count = rng.choice((1, 1, 2))
            piece, sentences = "".join(sentences[:count]), sentences[count:]
            if (lot := rng.random()) < _AS_CLAUSES:
                pieces += (clause.strip() for clause in _CLAUSE.findall(piece))
                continue
            cut = rng.randrange(len(piece)) if lot > 1 - _CUT else 0
            pieces += [piece[:cut].strip(), piece[cut:].strip()]
    return list(filter(HAN.search, pieces))


def _substitutions(
    parts: Parts, tokens: np.ndarray, bounds: np.ndarray, positions: np.ndarray, rng: Generator
) -> np.ndarray:
    """Like an input method's slips, these favour characters that fit their neighbours."""
    typos = parts.confusion_sets.intended[tokens[positions]]  # Similarity goes both ways.
    context = around(tokens, bounds, positions, parts.ngrams.reach)
    fit = mixture_features(parts.ngrams, context, typos, 0.0 * typos, False)[..., 2:].sum(-1)
    channel, _ = parts.confusion_sets.look_up(typos, tokens[positions, None])
    scores = channel.clip(-16) + 0.4 * fit + rng.gumbel(size=typos.shape)
    return typos[np.arange(len(typos)), np.where(typos == UNK, -np.inf, scores).argmax(1)]


def _draw(log_weights: np.ndarray, rng: Generator) -> int:
    return int((log_weights + rng.gumbel(size=len(log_weights))).argmax())


def _with_other_error(parts: Parts, text: str, kind: Kind, rng: Generator) -> str:
    tokens, counts = parts.vocabulary.encode(text), parts.error_counts
    is_han = parts.is_han[tokens]
    pairs = np.flatnonzero(is_han[:-1] & is_han[1:])
    if not pairs.size:
        return text
    at = int(rng.choice(pairs))
    match kind:
        case Kind.WORD:
            typed = np.column_stack([tokens[pairs], tokens[pairs + 1]])
            words, owners = parts.lexicon.sounding_like(typed, parts.sounds)
            same = words == typed[owners]
            usable = np.flatnonzero(~same.all(1) & np.isin(owners, owners[same.all(1)]))
            if not usable.size:
                return text
            chosen = rng.choice(usable)
            at = int(pairs[owners[chosen]])
            return text[:at] + parts.spell(words[chosen]) + text[at + 2 :]
        case Kind.SWAPPED:
            return text[:at] + text[at + 1] + text[at] + text[at + 2 :]
        case Kind.MISSING:
            # Mostly inside a word, since elsewhere the loss seldom shows.
            bond = np.pad(parts.ngrams.bigram_gains(tokens[:-1], tokens[1:]), 1) / 4
            weights = counts.missing[tokens] + bond[:-1] + bond[1:]
            at = _draw(np.where(is_han, weights, -np.inf), rng)
            return text[:at] + text[at + 1 :]
        case Kind.EXTRA:
            # Often the rest of a word that the writer half deleted.
            fit = parts.ngrams.affinities(tokens[at, None], tokens[at + 1, None])[0] / 2
            weights = np.where(parts.is_han, parts.ngrams.unigrams + counts.extra + fit, -np.inf)
            return text[: at + 1] + parts.spell(np.array([_draw(weights, rng)])) + text[at + 1 :]
    if rng.random() < _WHOLE_WORD:
        bond = parts.ngrams.bigram_gains(tokens[pairs], tokens[pairs + 1])
        at = int(pairs[_draw(bond, rng)])
        return text[: at + 2] + text[at:]
    at = _draw(np.where(is_han, counts.extra[tokens], -np.inf), rng)
    return text[: at + 1] + text[at:]


def _in_idioms(parts: Parts, tokens: np.ndarray) -> np.ndarray:
    runs = np.lib.stride_tricks.sliding_window_view(np.pad(tokens, 3), 4)
    starts = parts.lexicon.words.get(hash_rows(runs)) & IDIOM > 0
    return np.lib.stride_tricks.sliding_window_view(starts, 4).any(1)


def add_typos(parts: Parts, sentences: Sequence[str], seed: int) -> list[Correction]:
    """A sentence gets wrong characters, or one error of another kind, or stays as it is."""
    rng = np.random.default_rng(seed)
    tokens, bounds = encode_passages(sentences, parts.vocabulary)
    rates = np.where(_in_idioms(parts, tokens), _IDIOM_RATE, _TYPO_RATE)
    checkable = parts.confusion_sets.intended[:, -1][tokens] != UNK
    positions = np.flatnonzero(checkable & (rng.random(len(tokens)) < rates))
    text = list(joined(sentences))
    typos = parts.spell(_substitutions(parts, tokens, bounds, positions, rng))
    for position, character in zip(positions, typos, strict=True):
        text[position] = character
    rows = []
    for wrong, right in zip("".join(text)[1:-1].split("\n\n"), sentences, strict=True):
        if wrong == right and rng.random() < _OTHER_RATE * len(right):
            kind = rng.choice(np.array(list(_SHARES)), p=list(_SHARES.values()))
            wrong = _with_other_error(parts, right, Kind(int(kind)), rng)
        rows.append(Correction(wrong, right))
    return rows
