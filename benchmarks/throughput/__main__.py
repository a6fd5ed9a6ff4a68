"""Time jaxlang's training step and prediction beside PyTorch at its best."""

import argparse
import json
import statistics
import sys
from pathlib import Path
from typing import Any

from benchmarks.throughput import present, rows
from benchmarks.throughput.commands import commands_table, time_commands
from benchmarks.timing import describe_machine, in_own_process
from jaxlang import JaxlangError
from jaxlang.cli.overrides import with_overrides
from jaxlang.config import Config, CorpusData, load_config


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


def config_of(model: str, corpus: str | None, overrides: list[str]) -> Config:
    config = load_config(model)
    if isinstance(config.data, CorpusData):
        config.data.path = str(Path(corpus or rows.stand_in_corpus()).absolute())
    config = with_overrides(config, overrides)
    config.check()
    return config


def main() -> None:
    arguments, overrides = parse()
    ours, theirs = (
        in_own_process(w, {"phase": "matrix"}) for w in (rows.JAX_WORKER, rows.TORCH_WORKER)
    )
    if error := ours.get("error") or theirs.get("error"):
        raise SystemExit(error)
    on_gpu = ours["platform"] == "gpu"
    if on_gpu != (theirs["platform"] == "cuda"):
        raise SystemExit(
            "only one of JAX and PyTorch sees the GPU, so the timings would not compare"
        )
    machine = describe_machine("jax", "flax", "torch") | {"device": ours["device"]}
    machine |= {
        "jax_matrix_gflops": round(ours["flops"] / 1e9),
        "torch_matrix_gflops": round(theirs["flops"] / 1e9),
    }
    matrix_rate = max(ours["flops"], theirs["flops"])

    results: list[dict[str, Any]] = []
    commands = []
    for model in arguments.models or rows.BATCHES:
        for phase in [arguments.phase] if arguments.phase else ["train", "predict"]:
            for batch in arguments.batch or rows.default_batches(model, phase, on_gpu):
                config = config_of(model, arguments.corpus, overrides)
                # Shorter calls for larger batches, so that a row takes seconds on a CPU.
                if not on_gpu:
                    examples = config.train.steps_per_call * config.train.batch_size
                    config.train.steps_per_call = min(
                        config.train.steps_per_call, max(3, examples // batch)
                    )
                config.train.batch_size = batch
                mixes = rows.torch_mixes(config, phase, on_gpu, not arguments.no_compile)
                row = {"model": model, "batch": batch, "phase": phase}
                row |= rows.measure_row(config, phase, mixes, arguments.seconds)
                row["share_of_matrix_rate"] = (
                    row["jaxlang"]["flops"] / row["jaxlang"]["seconds"] / matrix_rate
                )
                results.append(row)
                print(f"{model} {phase} {batch}: {row['speedup']:.2f}×", file=sys.stderr)
                if arguments.json:
                    print(json.dumps(row), flush=True)
        if arguments.to_accuracy and model != "bigru":
            commands.append(time_commands(model, overrides, arguments.to_accuracy, on_gpu))

    text = [", ".join(f"{name} {value}" for name, value in machine.items()), present.table(results)]
    if training := [row for row in results if row["phase"] == "train"]:
        best, eager = (
            statistics.geometric_mean(r[k] for r in training)
            for k in ("speedup", "speedup_over_eager")
        )
        text.append(f"Training, geometric mean: {best:.1f}× the best PyTorch, {eager:.1f}× eager.")
    text += [commands_table(commands)] if commands else []
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "results.md").write_text("\n\n".join(text) + "\n", encoding="utf-8")
    everything = {"machine": machine, "overrides": overrides, "rows": results, "commands": commands}
    (arguments.output / "results.json").write_text(json.dumps(everything, indent=1))
    hardware = machine["device"] if on_gpu else f"{machine['cores']} CPU cores"
    present.plot(
        results, f"jaxlang against the best PyTorch, {hardware}", arguments.output / "speedup.png"
    )
    if not arguments.json:
        print(*text, sep="\n\n")


if __name__ == "__main__":
    try:
        main()
    except JaxlangError as error:
        raise SystemExit(f"error: {error}") from None
