"""The edits that real corrections made."""

import difflib
from collections.abc import Sequence

import numpy as np

from jaxlang.chinese.build.corrections import Correction
from jaxlang.chinese.edits import MAX_INSERTED, MAX_REMOVED, NO_EDITS, Edits, Kind
from jaxlang.chinese.error_counts import ErrorCounts, context_hashes
from jaxlang.chinese.hashed_runs import HashedRuns
from jaxlang.chinese.parts import Parts
from jaxlang.data.corpus.windows import encode_passages
from jaxlang.data.vocabulary import PAD

_PRIOR_ERRORS = 2.0  # A token's rate starts as if this many errors had shown the mean rate.


def _changes(wrong: str, right: str) -> list[tuple[int, int, str]]:
    """Where a deletion or insertion could stand in several positions, it takes the last."""
    if len(wrong) == len(right):
        differs = np.r_[0, [a != b for a, b in zip(wrong, right, strict=True)], 0]
        edges = np.flatnonzero(np.diff(differs))
        return [(i, j, right[i:j]) for i, j in edges.reshape(-1, 2).tolist()]
    changes = []
    for tag, start, end, i, j in difflib.SequenceMatcher(None, wrong, right, False).get_opcodes():
        new = right[i:j]
        while tag == "delete" and wrong[start] == wrong[end : end + 1]:
            start, end = start + 1, end + 1
        while tag == "insert" and new[0] == wrong[end : end + 1]:
            start, end, new = start + 1, end + 1, new[1:] + new[0]
        changes += [(start, end, new)] * (tag != "equal")
    return changes


def true_edits(parts: Parts, rows: Sequence[Correction], bounds: np.ndarray) -> Edits:
    """In the stream of the rows' wrong texts. Their kinds are not set."""
    found = [NO_EDITS]
    for first, row in zip(bounds + 1, rows, strict=False):
        for start, end, new in _changes(*row) if row.wrong != row.right else ():
            if end - start <= MAX_REMOVED and len(new) <= MAX_INSERTED:
                columns = parts.vocabulary.encode(new)[:, None]
                starts = np.array([first + start])
                found.append(Edits.of(Kind.CHARACTER, starts, end - start, *columns))
    return Edits.joined(found)


def is_right(edits: Edits, truth: Edits) -> np.ndarray:
    def keys(some: Edits) -> list[tuple[int, ...]]:
        return list(map(tuple, np.column_stack([some.starts, some.ends, some.tokens]).tolist()))

    right = set(keys(truth))
    return np.array([key in right for key in keys(edits)], bool)


def count_errors(parts: Parts, rows: Sequence[Correction]) -> ErrorCounts:
    tokens, bounds = encode_passages([row.wrong for row in rows], parts.vocabulary)
    edits, size = true_edits(parts, rows, bounds), len(parts.vocabulary)
    shares = np.bincount(tokens, minlength=size) / max(len(tokens), 1)

    def log_rates(errors: np.ndarray) -> np.ndarray:
        counts = np.bincount(errors, minlength=size) + _PRIOR_ERRORS
        expected = shares * len(errors) + _PRIOR_ERRORS
        return np.log(counts / expected)

    missing = edits.tokens[edits.starts == edits.ends, 0]
    deletes = edits.tokens[:, 0] == PAD
    extra = tokens[edits.starts][deletes]
    hashes, counts = np.unique(context_hashes(tokens, bounds, edits), return_counts=True)
    return ErrorCounts(
        log_rates(missing), log_rates(extra), HashedRuns(hashes, counts.clip(0, 255))
    )
