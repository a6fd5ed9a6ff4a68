"""Time jaxlang's training step and prediction beside PyTorch at its best."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from benchmarks.throughput import present, rows
from benchmarks.throughput.commands import time_commands
from benchmarks.timing import describe_machine, in_own_process
from jaxlang import JaxlangError
from jaxlang.cli.overrides import with_overrides
from jaxlang.config import Config, load_config


def parse() -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.throughput", description=__doc__, allow_abbrev=False
    )
    parser.epilog = "Config fields can be set too, as in --config.model.width=256."
    parser.add_argument("models", nargs="*", metavar="MODEL", help=" ".join(rows.BATCHES))
    parser.add_argument("--batch", type=int, action="append", help="a batch size; may be repeated")
    parser.add_argument("--phase", choices=["train", "predict"], help="only this phase")
    parser.add_argument("--seconds", type=float, default=2.0, help="for each timing")
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile")
    parser.add_argument("--kernels", action="store_true", help="use the Hopper kernels in the rows")
    parser.add_argument("--corpus", help="Chinese text for bigru (default: sampled from wordfreq)")
    parser.add_argument(
        "--to-accuracy", type=float, help="also time whole commands to this accuracy"
    )
    parser.add_argument(
        "--output", type=Path, default=Path("runs/throughput"), help="results folder"
    )
    parser.add_argument("--json", action="store_true", help="print a JSON line for each row")
    arguments, overrides = parser.parse_known_args()
    if unknown := set(arguments.models) - rows.BATCHES.keys():
        parser.error(f"no benchmark for {unknown.pop()}")
    return arguments, overrides


def config_of(
    model: str, batch: int, corpus: str | None, overrides: list[str], on_gpu: bool
) -> Config:
    config = load_config(model)
    if config.is_chinese:
        config.data.path = str(Path(corpus or rows.stand_in_corpus()).absolute())
    config = with_overrides(config, overrides)
    train = config.train
    if not on_gpu:
        # Shorter calls for larger batches, so that a row takes seconds on a CPU.
        steps = train.steps_per_call * train.batch_size // max(batch, 1)
        train.steps_per_call = min(train.steps_per_call, max(3, steps))
    train.batch_size = batch
    config.check()
    return config


def measure_machine() -> dict[str, Any]:
    ours, theirs = (in_own_process(w, {"phase": "matrix"}) for w in rows.WORKERS)
    if error := ours.get("error") or theirs.get("error"):
        raise SystemExit(error)
    if (ours["platform"] == "gpu") != (theirs["platform"] == "cuda"):
        raise SystemExit("only one of JAX and PyTorch sees the GPU, so they cannot be compared")
    return describe_machine("jax", "flax", "torch") | {
        "platform": ours["platform"],
        "device": ours["device"],
        "jax_matrix_gflops": round(ours["flops"] / 1e9),
        "torch_matrix_gflops": round(theirs["flops"] / 1e9),
    }


def main() -> None:
    arguments, overrides = parse()
    machine = measure_machine()
    on_gpu = machine["platform"] == "gpu"
    matrix_rate = 1e9 * max(machine["jax_matrix_gflops"], machine["torch_matrix_gflops"])
    results: dict[str, Any] = {
        "machine": machine,
        "overrides": overrides,
        "kernels": arguments.kernels,
        "rows": [],
        "commands": [],
    }
    for model in arguments.models or rows.BATCHES:
        for phase in [arguments.phase] if arguments.phase else ["train", "predict"]:
            for batch in arguments.batch or rows.default_batches(model, phase, on_gpu):
                config = config_of(model, batch, arguments.corpus, overrides, on_gpu)
                mixes = rows.torch_mixes(config, phase, on_gpu, not arguments.no_compile)
                row = {"model": model, "batch": batch, "phase": phase}
                row |= rows.measure_row(
                    config, phase, mixes, arguments.seconds, matrix_rate, arguments.kernels
                )
                results["rows"].append(row)
                print(f"{model} {phase} {batch}: {row['speedup']:.2f}×", file=sys.stderr)
                if arguments.json:
                    print(json.dumps(row), flush=True)
        if arguments.to_accuracy and model != "bigru":
            timed = time_commands(model, overrides, arguments.to_accuracy, on_gpu)
            results["commands"].append(timed)
    present.save(results, arguments.output)
    if not arguments.json:
        print(present.summary(results))


if __name__ == "__main__":
    try:
        main()
    except JaxlangError as error:
        raise SystemExit(f"error: {error}") from None
