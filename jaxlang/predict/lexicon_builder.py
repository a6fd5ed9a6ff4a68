"""Choosing the lexicon's words, and the rows that they share."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, rel_entr, softmax

from jaxlang.data.scripts import HAN, script_users, word_scripts
from jaxlang.data.usage import Usage
from jaxlang.predict.blend import Blend
from jaxlang.predict.lexicon import NAT, Lexicon, penalties_of, word_keys
from jaxlang.progress import report_progress

_CHUNK = 1 << 14
# A common word is worth keeping even where the network is right, because a look-up is faster.
_WORTH_OF_SPEED = 0.02
_CLOSE = 10 * NAT
# (languages described, penalty step, rows): words that no finer row serves fall to the next.
_GRADES = ((10, 3, 16_000), (4, 8, 14_000), (3, 12, 12_000), (2, 6, 6_000), (1, 1, 256))


def network_opinion(logits: np.ndarray, scripts: np.ndarray, users: np.ndarray) -> np.ndarray:
    """Log-probabilities among each script's languages. The network never saw Han."""
    opinion = log_softmax(np.where(users[scripts], logits, -1e4), axis=1)
    return np.where((scripts == HAN)[:, None], np.float32(0), opinion)


def build_lexicon(
    usage: Usage, logits_of: Callable[[Sequence[str]], np.ndarray], blend: Blend, size: int
) -> Lexicon:
    """The `size` words that are met most and that the network alone would judge worst."""
    users, scripts = script_users(usage.languages), word_scripts(usage.words)
    penalties = np.empty(usage.frequency.shape, np.uint8)
    use = usage.weight.sum(1)
    worth = np.empty_like(use)
    unknown = blend.for_unknown_words(usage.short_list)
    for start in range(0, len(usage.words), _CHUNK):
        part = slice(start, start + _CHUNK)
        possible = users[scripts[part]]
        network = network_opinion(logits_of(usage.words[part]), scripts[part], users)
        sources = usage.frequency[part].toarray(), usage.in_dictionary[part].toarray()
        scores = blend.scores(*sources, network, usage.short_list)
        penalties[part] = penalties_of(scores, possible)
        fallback = network * unknown["unknown.scale"] + unknown["unknown.bias"]
        informed, guessed = (
            softmax(np.where(possible, s, -1e4), axis=1) for s in (scores, fallback)
        )
        worth[part] = use[part] * (rel_entr(informed, guessed + 1e-9).sum(1) + _WORTH_OF_SPEED)
        report_progress("Building the lexicon", start + len(scores), len(usage.words))

    # Where two words share a hash, the one in more use speaks for both.
    by_use = np.argsort(-use, kind="stable")
    keys, first = np.unique(word_keys(usage.words)[by_use], return_index=True)
    kept = np.sort(np.argsort(-worth[by_use[first]], kind="stable")[:size])
    words = by_use[first][kept]
    return Lexicon(keys[kept], *share_rows(penalties[words], use[words]))


def share_rows(penalties: np.ndarray, use: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's code and the codes' rows. Words share a row if their leading languages agree."""
    deepest = _GRADES[0][0]
    parts = np.array_split(penalties, -(-len(penalties) // _CHUNK))
    leaders = np.concatenate(
        [p.argsort(1, kind="stable")[:, :deepest].astype(np.uint8) for p in parts]
    )
    gaps = np.take_along_axis(penalties, leaders, 1)
    codes, waiting, taken = np.zeros(len(use), np.int32), np.arange(len(use)), 0
    for depth, step, budget in _GRADES:
        signatures = np.zeros(len(waiting), np.uint64)
        for leader, gap in zip(leaders[waiting, :depth].T, gaps[waiting, :depth].T, strict=True):
            described = np.where(gap < _CLOSE, (leader.astype(np.uint64) << 8) + gap // step + 1, 0)
            signatures = (signatures + described) * np.uint64(0x9E3779B97F4A7C15)
        _, groups = np.unique(signatures, return_inverse=True)
        places = np.argsort(np.argsort(-np.bincount(groups, use[waiting]), kind="stable"))
        served = places[groups] < budget
        codes[waiting[served]] = taken + places[groups[served]]
        waiting, taken = waiting[~served], taken + min(budget, len(places))
    members = csr_array((use.astype(np.float64), (codes, np.arange(len(codes)))))
    means = np.stack([members @ column for column in penalties.T], 1) / members.sum(1)[:, None]
    return codes, np.rint(means).astype(np.uint8)
