"""Train a model from a config, or resume its run."""

import argparse
from pathlib import Path

import jaxlang


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", required=True, help="a shipped config's name, or a path")
    parser.add_argument("--workdir", help="the run's folder (default: runs/ and the config's name)")
    parser.add_argument("--json", action="store_true", help="print the evaluation as JSON")
    hosts = parser.add_argument_group("several hosts")
    hosts.add_argument("--coordinator", metavar="HOST:PORT", help="where process 0 listens")
    hosts.add_argument(
        "--processes", type=int, help="how many there are (default: from Slurm or MPI)"
    )
    hosts.add_argument("--process-id", type=int, help="which one this is, from 0")
    parser.epilog = "Any field can be set too, as in --config.train.batch_size=128."
    parser.set_defaults(overrides=[])


def run(arguments: argparse.Namespace) -> None:
    from jaxlang.cli.overrides import with_overrides
    from jaxlang.config import load_config

    config = with_overrides(load_config(arguments.config), arguments.overrides)
    config.check()

    from jaxlang.cli.runtime import set_up_jax
    from jaxlang.cli.terminal import print_evaluation, showing_progress

    with showing_progress():
        set_up_jax(arguments.coordinator, arguments.processes, arguments.process_id)
        from jaxlang.training.hosts import is_leader

        evaluation = jaxlang.train(
            config, arguments.workdir or Path("runs", Path(arguments.config).stem)
        )
    if is_leader():
        print_evaluation(evaluation, arguments.json, tables=1)
