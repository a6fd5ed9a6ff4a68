"""Time jaxlang's training step and prediction on the CPU, beside PyTorch at its best."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks.pytorch.mixes import torch_mixes
from benchmarks.throughput import rows
from benchmarks.throughput.commands import time_commands
from benchmarks.throughput.machine import measure_machine
from benchmarks.throughput.present import Results
from benchmarks.waves import run_wave
from jaxlang import JaxlangError

_LIMIT = 1_200


def parse() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.throughput", description=__doc__, allow_abbrev=False
    )
    parser.epilog = "Config fields can be set too, as in --config.model.width=256."
    parser.add_argument("models", nargs="*", choices=rows.BATCH_SIZES, help="default: all")
    parser.add_argument("--batch", type=int, action="append", help="a batch size; may be repeated")
    parser.add_argument("--phase", choices=["train", "predict"], help="only this phase")
    parser.add_argument("--seconds", type=float, default=2.0, help="for each timing")
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    parser.add_argument("--corpus", help="Chinese text for bigru (default: sampled from wordfreq)")
    parser.add_argument("--to-accuracy", type=float, help="also time whole commands to this")
    parser.add_argument("--output", type=Path, default=Path("runs/throughput"), help="a folder")
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    return parser.parse_known_args()


def main(folder: Path) -> None:
    arguments, overrides = parse()
    os.environ |= {"CUDA_VISIBLE_DEVICES": "", "JAX_PLATFORMS": "cpu"}
    chosen, phases = [], [arguments.phase] if arguments.phase else ["train", "predict"]
    for model in arguments.models or rows.BATCH_SIZES:
        sizes = {p: arguments.batch or rows.default_batch_sizes(model, p, False) for p in phases}
        shapes = [(phase, size) for phase in phases for size in sizes[phase]]
        config = rows.config_of(model, arguments.corpus, overrides)
        chosen += rows.make_rows(model, config, shapes, folder, on_gpu=False)
    machine = measure_machine(2048, arguments.seconds)
    results = Results(machine, [row.name for row in chosen], arguments.output)
    for row in chosen:
        mixes = torch_mixes(row.config, row.phase, on_gpu=False)
        mixes = [mix for mix in mixes if not (arguments.no_compile and "compile" in mix)]
        jobs = [row.jaxlang_job(arguments.seconds)]
        jobs += [row.torch_job(arguments.seconds, mix) for mix in mixes]
        for job, result in run_wave(jobs, 1, _LIMIT):
            results.add("rows", job.name, result)
            print(job.name, result.get("error") or f"{result['seconds']:.6f} s", file=sys.stderr)
        results.plot()
    for row in results.comparisons() if arguments.to_accuracy else []:
        model, phase, size = row.name.split()
        if model != "bigru" and (phase, int(size)) == ("train", rows.BATCH_SIZES[model][0]):
            # At this size, torch.compile takes longer than it saves.
            mixes = {mix: timing for mix, timing in row.torch.items() if "compile" not in mix}
            timed = time_commands(
                model, row._replace(torch=mixes).best_mix, overrides, arguments.to_accuracy
            )
            results.add("commands", model, timed)
    print((arguments.output / f"results.{'json' if arguments.json else 'md'}").read_text("utf-8"))


if __name__ == "__main__":
    try:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))
    except JaxlangError as error:
        raise SystemExit(f"error: {error}") from None
