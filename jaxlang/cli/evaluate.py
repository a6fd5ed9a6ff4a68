"""Evaluate a run's best model."""

import argparse

import jaxlang


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workdir", required=True, help="a run's folder, or a model file")
    parser.add_argument("--data", help="a file to score (default: the run's held-out data)")
    parser.add_argument("--encoding", default="utf-8", help="the encoding of --data")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: argparse.Namespace) -> None:
    from jaxlang.cli.runtime import allocate_on_demand, set_up_jax
    from jaxlang.cli.terminal import print_evaluation, showing_progress

    with showing_progress():
        allocate_on_demand()
        set_up_jax()
        evaluation = jaxlang.evaluate(arguments.workdir, arguments.data, arguments.encoding)
    print_evaluation(evaluation, arguments.json)
