"""Long lists of small numbers, deflated for a model file."""

import zlib

import numpy as np


def pack(values: np.ndarray) -> np.ndarray:
    """Numbers below 65,536. The low bytes and the high bytes deflate better apart.

    >>> unpack(pack(np.array([3, 0, 40_000]))).tolist()
    [3, 0, 40000]
    """
    planes = values.astype("<u2").view(np.uint8).reshape(-1, 2).T
    deflate = zlib.compressobj(9, strategy=zlib.Z_RLE)
    return np.frombuffer(deflate.compress(planes.tobytes()) + deflate.flush(), np.uint8)


def unpack(packed: np.ndarray) -> np.ndarray:
    low, high = np.frombuffer(zlib.decompress(packed.data), np.uint8).reshape(2, -1)
    return high.astype(np.uint16) << 8 | low
