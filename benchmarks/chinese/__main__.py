"""The Chinese model's accuracy on public test files, and its speed beside bert-base-chinese.

python -m benchmarks.chinese FOLDER [--model=RUN] [--only=accuracy|speed]

FOLDER holds gsdsimp-test.txt, a sentence a line, and a .tsv of wrong and right text for each
spelling set. BERT needs the `peers` extra, and is downloaded from Hugging Face.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from benchmarks.chinese import scores
from benchmarks.timing import describe_machine, in_own_process, markdown_table, time_command
from jaxlang import CharPredictor
from jaxlang.chinese.build.corrections import Correction
from jaxlang.pretrained import SHIPPED

LONG_TEXT = 2_048


def accuracy(folder: Path, model: str, sentences: list[str]) -> None:
    chinese, rows = CharPredictor.load(model), []
    for path in sorted(folder.glob("*.tsv")):
        lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
        result = scores.spelling(chinese, [Correction(*line.split("\t")) for line in lines])
        rows.append([path.stem, *(f"{100 * value:.1f}" for value in result.values())])
    columns = ["strict F1", "lenient F1", "clean sentences changed, %", "edits right, %"]
    print(
        markdown_table([f"threshold {chinese.threshold}", *columns], rows), end="\n\n", flush=True
    )
    rows = [
        [job, f"{100 * top['top1']:.1f}", f"{100 * top['top5']:.1f}"]
        for job, top in scores.guessing(chinese, sentences).items()
    ]
    rows.append(["pinyin", f"{100 * scores.typing(chinese, sentences):.1f}", ""])
    print(markdown_table(["characters right, %", "top-1", "top-5"], rows), end="\n\n")


def speed(model: str, sentences: list[str]) -> None:
    job = {"model": model, "text": "".join(sentences)[:LONG_TEXT]}
    ours, bert = (
        in_own_process("benchmarks.chinese.worker", job | {"system": system}, JAX_PLATFORMS="cpu")
        for system in ("jaxlang", "bert")
    )
    if error := ours.get("error") or bert.get("error"):
        raise SystemExit(error)
    measures = {
        "one blank in 32 characters, ms": ("blank_seconds", 1e3),
        f"{LONG_TEXT:,} characters checked, ms": ("text_seconds", 1e3),
        "peak MB": ("peak_bytes", 1e-6),
    }
    rows = [
        [
            name,
            f"{ours[key] * unit:,.1f}",
            f"{bert[key] * unit:,.1f}",
            f"{bert[key] / ours[key]:.1f}×",
        ]
        for name, (key, unit) in measures.items()
    ]
    print(markdown_table(["", "jaxlang", "BERT", "ratio"], rows), end="\n\n")


def commands(model: str, sentences: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        runs = {"fill": ["fill", "一_两得"], "complete --pinyin": ["complete", "--pinyin=nihao"]}
        for times in (1, 10):
            text, path = "\n".join(sentences * times), Path(scratch, str(times))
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
    print(markdown_table(["whole process", "first run, s", "later runs, s", "peak MB"], rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path, default=SHIPPED["chinese"])
    parser.add_argument("--only", choices=["accuracy", "speed"])
    arguments = parser.parse_args()
    sentences = scores.read_sentences(arguments.folder / "gsdsimp-test.txt")
    model = str(arguments.model.absolute())
    # Timing comes first, since a child's peak memory starts from this process's.
    if arguments.only != "accuracy":
        print(describe_machine("jax", "torch", "transformers"), end="\n\n")
        speed(model, sentences)
        commands(model, sentences)
    if arguments.only != "speed":
        print()
        accuracy(arguments.folder, model, sentences)


if __name__ == "__main__":
    main()
