"""Whether speed costs accuracy, and how much of the benchmark's rate a real run holds.

python -m benchmarks.real_runs cnn gru [--seeds=3] [--config.train.steps=3000]

Each config trains as it does by default, and again in float32 with the reference implementations.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import jax
from scipy.stats import ttest_ind

from benchmarks.throughput.jax_worker import training
from benchmarks.timing import describe_machine, markdown_table, time_calls
from jaxlang.cli.overrides import with_overrides
from jaxlang.config import Config, load_config, varied
from jaxlang.ops import plain_forms
from jaxlang.runs import checked, task_class, train_seed
from jaxlang.training.folder import RunFolder
from jaxlang.training.step import Stepper


def train(config: Config, seeds: int) -> tuple[list[float], float]:
    """Each seed's held-out accuracy in percent, and the examples a second between evaluations."""
    stepper, scores, rates = Stepper(task_class(config)(config)), [], []
    for seed in range(seeds):
        with tempfile.TemporaryDirectory() as path:
            result = train_seed(stepper, seed, folder := RunFolder(Path(path)))
            scores.append(100 * result.get("accuracy", result.get("top1")))
            rates += [record["examples_per_second"] for record in folder.log.records()]
    return scores, statistics.median(rates)


def row(config: Config, seeds: int) -> list[str]:
    default, rate = train(config, seeds)
    work = training(task_class(config)(config))
    work.call()
    step = time_calls(work.call, work.wait, 3, work.steps)["seconds"]
    with plain_forms(), jax.default_matmul_precision("highest"):
        plain, _ = train(varied(config, train={"precision": "float32"}), seeds)
    return [
        *(f"{statistics.mean(s):.2f} ± {statistics.stdev(s):.2f}" for s in (default, plain)),
        f"{ttest_ind(default, plain, equal_var=False).pvalue:.2f}",
        f"{rate * step / (config.train.batch_size * config.train.accumulation):.0%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="+")
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 100), metavar="N")
    arguments, overrides = parser.parse_known_args()
    rows = [
        [name, *row(checked(with_overrides(load_config(name), overrides)), arguments.seeds)]
        for name in arguments.configs
    ]
    columns = [
        "config",
        "default, %",
        "reference, %",
        "Welch's p",
        "of the benchmark's rate",
    ]
    print(describe_machine("jax"), markdown_table(columns, rows), sep="\n\n")


if __name__ == "__main__":
    main()
