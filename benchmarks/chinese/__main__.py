"""The Chinese models' accuracy on public test files, and their speed beside BERT in PyTorch.

python -m benchmarks.chinese FOLDER [--model=large] [--only=spelling,documents] [--share=0.2]

FOLDER holds gsdsimp-test.txt, a sentence a line; a .tsv of wrong and right text for each spelling
set; and a folder of published documents. `--only` also takes a spelling set's name. `speed` needs
the `peers` extra.
"""

import argparse
import math
import statistics
import tempfile
from pathlib import Path

from benchmarks.chinese import scores
from benchmarks.timing import describe_machine, in_own_process, markdown_table, time_command
from jaxlang import CharPredictor
from jaxlang.chinese.bert_checkpoint import DEFAULT_BERT

LONG_TEXT, LOW_THRESHOLD = 2_048, 0.4
GUESSING = {"cloze": scores.cloze, "next": scores.next_character}
PARTS = ["speed", "commands", "spelling", "documents", *GUESSING]


def _show(header: list[str], rows: list[list[str]]) -> None:
    print(markdown_table(header, rows), end="\n\n", flush=True)


def _percents(values: list[float]) -> list[str]:
    return [f"{100 * value:.1f}" for value in values]


def accuracy(chinese: CharPredictor, folder: Path, parts: list[str], share: float) -> None:
    thresholds = chinese.threshold, LOW_THRESHOLD
    if paths := [
        path for path in sorted(folder.glob("*.tsv")) if {"spelling", path.stem} & {*parts}
    ]:
        rows = []
        for path in paths:
            results = zip(
                thresholds, scores.spelling(chinese, path, thresholds, share), strict=True
            )
            rows += [[path.stem, str(threshold), *_percents(row)] for threshold, row in results]
        _show(["set", "threshold", "strict F1", "lenient F1", "clean sentences changed, %"], rows)
    if "documents" in parts:
        rates = scores.suggestions(chinese, folder / "documents", thresholds, share)
        rows = [[str(t), f"{rate:.2f}"] for t, rate in zip(thresholds, rates, strict=True)]
        _show(["threshold", "suggestions in 10,000 Han"], rows)
    sentences = scores.read_sentences(folder / "gsdsimp-test.txt")
    for name, score in GUESSING.items():
        if name in parts:
            top = _percents(score(chinese, sentences, share))
            _show(["characters right, %", "top-1", "top-5"][: 1 + len(top)], [[name, *top]])


def speed(model: str, sentences: list[str], repeats: int, dtype: str) -> None:
    """Both sizes of `model`, whichever was asked for."""
    model, rows = "chinese" if model == "large" else model, []
    with tempfile.TemporaryDirectory() as scratch:
        text = "\n".join(sentences)[:LONG_TEXT]
        job = {"model": model, "text": text, "passes": f"{scratch}/passes", "repeats": repeats}
        contenders = {"small": {"bert": None}, "large": {"bert": DEFAULT_BERT}}
        contenders[f"PyTorch, {dtype}"] = {"dtype": dtype}
        for name, settings in contenders.items():
            result = in_own_process(
                "benchmarks.chinese.worker", job | settings, JAX_PLATFORMS="cpu"
            )
            if "error" in result:
                raise SystemExit(result["error"])
            rates = [f"{LONG_TEXT / result[key]:,.0f}" for key in ("seconds", "cpu_seconds")]
            blank = f"{1e3 * result['blank_seconds']:.1f}" if "blank_seconds" in result else ""
            rows.append([name, *rates, blank, f"{result['peak_bytes'] / 1e6:,.0f}"])
    _show(["", "characters a second", "a second of CPU time", "one blank, ms", "peak MB"], rows)


def commands(model: str, sentences: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = {"fill": ["fill", "一_两得"], "complete --pinyin": ["complete", "--pinyin=nihao"]}
        text, path = "\n".join(sentences), Path(scratch, "text")
        path.write_text(text, encoding="utf-8")
        runs[f"check, {len(text):,} characters"] = ["check", str(path)]
        rows = []
        for name, arguments in runs.items():
            cache = tempfile.mkdtemp(dir=scratch)
            (first, _), *later = (
                time_command(*arguments, f"--model={model}", JAXLANG_CACHE=cache) for _ in range(3)
            )
            seconds, peak = map(statistics.mean, zip(*later, strict=True))
            rows.append([name, f"{first:.1f}", f"{seconds:.1f}", f"{peak / 1e6:.0f}"])
    _show(["whole process", "first run, s", "later runs, s", "peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default="chinese", help="chinese, large, or a run")
    parser.add_argument("--only", type=lambda names: names.split(","), default=PARTS)
    parser.add_argument(
        "--share", type=float, default=1, help="of rows, blanks, lines and documents"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of each timing")
    parser.add_argument("--dtype", default="float32", help="PyTorch's; bfloat16 if the CPU has it")
    arguments = parser.parse_args()
    known = PARTS + [path.stem for path in arguments.folder.glob("*.tsv")]
    if unknown := set(arguments.only) - set(known):
        parser.error(f"--only takes {', '.join(known)}, not {unknown.pop()}")
    sentences = scores.read_sentences(arguments.folder / "gsdsimp-test.txt")
    model = arguments.model
    model = model if model in ("chinese", "large") else str(Path(model).absolute())
    # Timing comes first, since a child's peak memory starts from this process's.
    if "speed" in arguments.only:
        print(describe_machine("jax", "torch", "transformers"), end="\n\n")
        speed(model, sentences, arguments.repeats, arguments.dtype)
    if "commands" in arguments.only:
        commands(model, sentences[: math.ceil(arguments.share * len(sentences))])
    accuracy(CharPredictor.load(model), arguments.folder, arguments.only, arguments.share)


if __name__ == "__main__":
    main()
