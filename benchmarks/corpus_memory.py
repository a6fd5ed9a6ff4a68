"""Time and peak memory of a short training run on a corpus grown to several times its size.

python -m benchmarks.corpus_memory CORPUS TIMES

Each added copy has its Han characters permuted, so that no copy is dropped as a duplicate.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import time_command
from jaxlang.data.corpus.sources import corpus_files, read_blocks
from jaxlang.data.vocabulary import CODE_POINTS, code_points


def grow(corpus: str, times: int, folder: Path) -> None:
    common = [ord(c) for c in map(chr, range(0x4E00, 0xA000)) if c.encode("gb2312", "ignore")]
    for number, path in enumerate(corpus_files(corpus)):
        for part, (block, _) in enumerate(read_blocks(path, "utf-8", "text")):
            for copy in range(times):
                swap = np.arange(CODE_POINTS, dtype="<u4")
                swap[common] = np.roll(common, copy)
                text = swap[code_points(block)].tobytes().decode("utf-32-le")
                (folder / f"{copy}-{number}-{part}.txt").write_text(text, encoding="utf-8")


def main(corpus: str, times: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "corpus")
        folder.mkdir()
        grow(corpus, int(times), folder)
        flags = [
            "--config=every_position",
            f"--config.data.path={folder}",
            "--config.train.steps=200",
        ]
        flags.append(f"--workdir={scratch}/run")
        seconds, peak = time_command("train", *flags, JAXLANG_CACHE=scratch)
        characters = np.load(next(Path(scratch).glob("corpora/*/lengths.npy"))).sum()
        print(f"{characters:,} characters: {seconds:.0f} s, peak {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    main(*sys.argv[1:])
