"""Filling a `KeyTable`."""

import numpy as np

from jaxlang.detector.key_table import cell_positions, segment_length

_CELLS_A_KEY, _GROWTH = 1.12, 1.01


def _peel(positions: np.ndarray, cells: int) -> list[tuple[np.ndarray, np.ndarray]] | None:
    """Rounds of keys, each with a cell that no later key uses. None if some are left over."""
    users = np.bincount(positions.ravel(), minlength=cells)
    user_sums = np.zeros(cells, np.int64)  # Where a cell has one user, this names it.
    for row in positions:
        np.add.at(user_sums, row, np.arange(len(row)))
    rounds, free = [], np.flatnonzero(users == 1)
    while len(free):
        keys, firsts = np.unique(user_sums[free], return_index=True)
        rounds.append((keys, free[firsts]))
        touched = positions[:, keys].ravel()
        np.subtract.at(users, touched, 1)
        np.subtract.at(user_sums, touched, np.tile(keys, 3))
        free = touched[users[touched] == 1]
    return None if users.any() else rounds


def fill_key_table(keys: np.ndarray, numbers: np.ndarray, width: int) -> np.ndarray:
    """The stored table from the distinct `keys` to their `numbers`, of `width` bytes."""
    cells, rounds = int(_CELLS_A_KEY * len(keys)) + 64, None
    while rounds is None:
        cells = int(cells * _GROWTH) + 1
        cells += -cells % (2 * segment_length(cells))
        rounds = _peel(positions := cell_positions(keys, cells), cells)
    table = np.random.default_rng(0).integers(256**width, size=cells, dtype=np.uint32)
    targets = keys ^ numbers.astype(np.uint32)
    for members, own in reversed(rounds):
        values = table[positions[:, members]]
        table[own] ^= np.bitwise_xor.reduce(values) ^ targets[members]
    return table.astype("<u4").view(np.uint8).reshape(cells, 4)[:, :width]
