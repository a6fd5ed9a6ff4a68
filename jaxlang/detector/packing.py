"""Arrays of bytes with few distinct values, deflated for the model file."""

import zlib

import numpy as np


def deflate(values: np.ndarray) -> np.ndarray:
    """
    >>> inflate(deflate(np.array([3, 0, 200], np.uint8))).tolist()
    [3, 0, 200]
    """
    packer = zlib.compressobj(9, strategy=zlib.Z_RLE)
    return np.frombuffer(packer.compress(values.tobytes()) + packer.flush(), np.uint8)


def inflate(packed: np.ndarray) -> np.ndarray:
    return np.frombuffer(zlib.decompress(packed.data), np.uint8)
