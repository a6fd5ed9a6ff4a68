"""A corpus, cleaned and encoded once into arrays on disk.

A run keeps the `rules_version` that it began with, or it could not resume. Version 1 drops lines
under `MIN_PASSAGE` characters, reads tables as plain lines, and leaves validation text in.
"""

import fnmatch
import hashlib
import json
import logging
import shutil
import tempfile
import zlib
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import filelock
import numpy as np

from jaxlang.cache import cache_folder
from jaxlang.config import CorpusData
from jaxlang.data.corpus.holdout import choose_held_out
from jaxlang.data.corpus.normalise import MIN_PASSAGE, passages_of
from jaxlang.data.corpus.sources import corpus_files, file_format, read_blocks, read_passages
from jaxlang.data.corpus.windows import bounds_of, encode_passages
from jaxlang.data.vocabulary import (
    CODE_POINTS,
    NO_CHARACTERS,
    SPECIAL_TOKENS,
    Vocabulary,
    code_points,
)
from jaxlang.errors import JaxlangError
from jaxlang.progress import report_progress

logger = logging.getLogger(__name__)

_FILES = ("tokens", "lengths.npy", "notes.json")
_TOKEN = "<u2"
_MOST_CHARACTERS = 2**16 - SPECIAL_TOKENS


@dataclass(frozen=True)
class Corpus:
    folder: Path
    fingerprint: str  # Of the files' content and the settings that read them.
    vocabulary: Vocabulary
    bounds: np.ndarray
    held_out: dict[int, str]  # The validation passages, by number.
    sources: list[tuple[str, int]]  # Each file's name and how many passages it gave.

    def tokens(self) -> np.ndarray:
        """A new mapping of the token stream. Dropping it frees the pages that it touched."""
        return np.memmap(self.folder / "tokens", _TOKEN, "r")

    def repeats(self, by_pattern: dict[str, float]) -> np.ndarray:
        """How often an epoch visits each passage. The first pattern to match its file decides."""
        names, passages = zip(*self.sources, strict=True)
        if unused := [pattern for pattern in by_pattern if not fnmatch.filter(names, pattern)]:
            logger.info("No file's name matches data.repeats %s", ", ".join(unused))
        times = [
            next((n for pattern, n in by_pattern.items() if fnmatch.fnmatch(name, pattern)), 1)
            for name in names
        ]
        repeats = np.repeat(np.array(times, np.uint8), passages)
        repeats[list(self.held_out)] = 0
        return repeats


def validation_passages(config: CorpusData) -> list[str]:
    """Those of `validation_path`, if there is one."""
    if not config.validation_path:
        return []
    path = Path(config.validation_path)
    return read_passages(path, config.encoding, config.column, tables=config.rules > 1)


def load_corpus(
    config: CorpusData, more_files: Sequence[Path] = (), known: Vocabulary = NO_CHARACTERS
) -> Corpus:
    """The corpus from the cache, where it is filed by its content, formats and settings."""
    excluded = validation_passages(config) if config.rules > 1 else []
    files = [*corpus_files(str(config.path or "")), *more_files]
    # What else decides the reading. Version 1's fingerprint lacks it, but the cache needs it.
    reading = repr(([file_format(path, config.rules > 1) for path in files], excluded)).encode()
    fingerprint = _fingerprint(files, config, reading if config.rules > 1 else b"")
    variant = zlib.crc32(reading + code_points(known.characters).tobytes())
    folder = cache_folder("corpora") / f"{fingerprint}-{variant:08x}"
    with filelock.FileLock(folder.with_suffix(".lock")):
        if folder.exists() and not _is_intact(folder):
            logger.warning("The cached corpus in %s is damaged; preparing it again", folder)
            shutil.rmtree(folder)
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                _prepare(files, config, set(excluded), known, Path(scratch))
                Path(scratch, "done").rename(folder)
    notes = json.loads((folder / "notes.json").read_bytes())
    bounds = bounds_of(np.load(folder / "lengths.npy"))
    if bounds[-1] < 2 * config.window:
        raise _too_small(config, f"{bounds[-1]} characters, for windows of {config.window}")
    sources = list(zip((path.name for path in files), notes["passages"], strict=True))
    return Corpus(
        folder,
        fingerprint,
        Vocabulary(notes["vocabulary"]),
        bounds,
        dict(notes["held_out"]),
        sources,
    )


def _digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _fingerprint(files: list[Path], config: CorpusData, reading: bytes) -> str:
    settings = config.encoding, config.column, config.min_count, config.max_characters
    split = config.held_out_passages, config.split_seed
    head = repr((config.rules + 1, split, settings)).encode()  # Saved runs hold version 1 as 2.
    return hashlib.sha256(b"".join([head, *map(_digest, files), reading])).hexdigest()[:16]


def _checksums(folder: Path) -> bytes:
    return b"".join(_digest(folder / name) for name in _FILES)


def _is_intact(folder: Path) -> bool:
    try:
        return (folder / "checksums").read_bytes() == _checksums(folder)
    except OSError:
        return False


def _too_small(config: CorpusData, reason: str) -> JaxlangError:
    return JaxlangError(f"{config.path}: the corpus is too small to train on: {reason}")


def _clean(
    files: list[Path], config: CorpusData, excluded: set[str], spool: Path
) -> list[np.ndarray]:
    """Write the passages to `spool`, a line each. For each file, mark those not seen before."""
    hashes, sizes, done = array("q"), [path.stat().st_size for path in files], 0
    without_chinese, ends = set(files), []
    shortest, left_out = MIN_PASSAGE if config.rules == 1 else 1, 0
    with spool.open("w", encoding="utf-8", newline="\n") as out:
        for path, size in zip(files, sizes, strict=True):
            for block, share in read_blocks(path, config.encoding, config.column, config.rules > 1):
                for passage in passages_of(block, shortest_piece=MIN_PASSAGE):
                    without_chinese.discard(path)
                    if passage in excluded:
                        left_out += 1
                    elif len(passage) >= shortest:
                        hashes.append(hash(passage))
                        out.write(passage + "\n")
                report_progress("Cleaning", done + int(share * size), sum(sizes), path.name)
            done += size
            ends.append(len(hashes))
    if len(without_chinese) == len(files):
        raise JaxlangError(f"{config.path}: no Chinese text in it")
    for path in sorted(without_chinese):
        logger.warning("%s: no Chinese text in it; skipped", path)
    if not hashes:
        raise _too_small(config, "no line is left, apart from those of data.validation_path")
    if left_out:
        logger.info("Not training on %d lines that are also in data.validation_path", left_out)
    first_copy = np.zeros(len(hashes), bool)
    first_copy[np.unique(np.frombuffer(hashes, np.int64), return_index=True)[1]] = True
    return np.split(first_copy, ends[:-1])


def _reread(spool: Path, wanted: np.ndarray, stage: str) -> Iterator[list[str]]:
    done = 0
    with spool.open(encoding="utf-8", newline="\n") as file:
        while lines := file.readlines(1_000_000):
            yield [lines[i][:-1] for i in np.flatnonzero(wanted[done : done + len(lines)])]
            done += len(lines)
            report_progress(stage, done, len(wanted))


def _prepare(
    files: list[Path], config: CorpusData, excluded: set[str], known: Vocabulary, scratch: Path
) -> None:
    spool, folder = scratch / "passages.txt", scratch / "done"
    folder.mkdir()
    kept_by_file = _clean(files, config, excluded, spool)
    kept = np.concatenate(kept_by_file)
    counts = np.zeros(CODE_POINTS, np.int64)
    for passages in _reread(spool, kept, "Counting"):
        counts += np.bincount(code_points("".join(passages)), minlength=CODE_POINTS)
    limit = min(config.max_characters or _MOST_CHARACTERS, _MOST_CHARACTERS)
    own = Vocabulary.from_counts(counts, config.min_count, limit)
    vocabulary = Vocabulary(known.extended(own).characters[:_MOST_CHARACTERS])
    if len(vocabulary.characters) < 2 or kept.sum() < 2:
        needs = f"two lines, and characters that occur {config.min_count} times"
        raise _too_small(config, f"it has {counts.sum()} characters, and needs at least {needs}")

    lengths = array("H")
    with (folder / "tokens").open("wb") as out:
        for passages in _reread(spool, kept, "Encoding"):
            encode_passages(passages, vocabulary)[0].astype(_TOKEN).tofile(out)
            lengths.extend(map(len, passages))
    np.save(folder / "lengths.npy", lengths)

    bounds = bounds_of(np.asarray(lengths))
    split = config.held_out_passages, config.split_seed
    numbers = sorted(choose_held_out(folder / "tokens", _TOKEN, bounds, *split))
    chosen = np.zeros_like(kept)
    chosen[np.flatnonzero(kept)[numbers]] = True
    texts = [text for block in _reread(spool, chosen, "Holding out") for text in block]
    notes = {
        "vocabulary": vocabulary.characters,
        "held_out": list(zip(numbers, texts, strict=True)),
        "passages": [int(marks.sum()) for marks in kept_by_file],
    }
    (folder / "notes.json").write_text(json.dumps(notes))
    (folder / "checksums").write_bytes(_checksums(folder))
