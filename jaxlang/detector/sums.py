"""Adding up a table's rows for the words of each text."""

import numpy as np

MOST_WORDS = 512  # In a text, so that sums of bytes below 128 fit in 16 bits.
# Texts are padded to the next of these lengths, and those of one length are summed together.
_PADDED = np.array([0, 1, 2, 4, 8, 12, 16, 20, 24, 32, 48, 64, 128, 256, MOST_WORDS])
_GROUP_OF = _PADDED.searchsorted(np.arange(MOST_WORDS + 1)).astype(np.uint8)
_BLOCK_WORDS = 4_096  # Their rows stay in the cache.


def sum_rows(table: np.ndarray, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """`np.add.reduceat(table[rows], ...)`, several times as fast.

    Args:
        table: Of bytes. Its first row is zero.
        rows: For the words of all the texts, end to end.
        counts: How many words each text has.

    >>> sum_rows(np.uint8([[0], [3], [5]]), np.array([1, 2, 2]), np.array([2, 0, 1])).tolist()
    [[8], [0], [5]]
    """
    if len(counts) == 1:
        return table.take(rows, axis=0).sum(0, np.uint16, keepdims=True)
    sums = np.zeros((len(counts), table.shape[1]), np.uint16)
    if not len(rows):
        return sums
    starts, groups = counts.cumsum() - counts, _GROUP_OF.take(counts)
    for group in np.bincount(groups)[1:].nonzero()[0] + 1:
        (texts,) = (groups == group).nonzero()
        if _PADDED[group] == 1:
            sums[texts] = table.take(rows.take(starts.take(texts)), axis=0)
            continue
        positions = np.arange(_PADDED[group])[:, None]
        grid = rows.take(starts.take(texts) + positions, mode="clip")
        grid *= positions < counts.take(texts)
        for start in range(0, len(texts), size := _BLOCK_WORDS // len(positions)):
            block = slice(start, start + size)
            sums[texts[block]] = table.take(grid[:, block], axis=0).sum(0, np.uint16)
    return sums
