"""Train several configs or variations from several seeds, and write one report."""

import argparse
import itertools
import json
import re
from pathlib import Path

import jaxlang
from jaxlang.config import Study, load_config, load_study
from jaxlang.errors import JaxlangError


def _variation(text: str) -> list[str]:
    """`model.widths=(2,3),(3,4)` as a setting for each value."""
    field, _, values = text.removeprefix("config.").partition("=")
    if not values:
        raise argparse.ArgumentTypeError("write it as model.filters=16,32,64")
    return [f"{field}={v.strip()}" for v in re.findall(r"(?:\(.*?\)|\{.*?\}|[^,])+", values)]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("configs", nargs="*", metavar="CONFIG", help="shipped names, or paths")
    parser.add_argument("--study", help="a shipped study's name, or a path, in place of configs")
    parser.add_argument(
        "--vary",
        type=_variation,
        action="append",
        default=[],
        metavar="FIELD=A,B",
        help="try each value; given twice, each pair",
    )
    parser.add_argument("--seeds", type=int, default=3, help="runs of each variant (default: 3)")
    parser.add_argument("--workdir", help="for the runs and reports (default: under runs/)")
    parser.add_argument("--data", help="a file to score on (default: the held-out data)")
    parser.add_argument("--encoding", default="utf-8", help="the encoding of --data")
    parser.add_argument("--json", action="store_true", help="print report.json")
    parser.epilog = "A field can be set in every variant, as in --config.data.path=words.csv."
    parser.set_defaults(overrides=[])


def _study(arguments: argparse.Namespace) -> Study:
    from jaxlang.cli.overrides import with_overrides

    if bool(arguments.configs) == bool(arguments.study):
        raise JaxlangError("name some configs, as in `jaxlang compare cnn gru`, or a --study")
    if arguments.study:
        study = load_study(arguments.study)
    else:
        names = [Path(source).stem for source in arguments.configs]
        names = names if len(set(names)) == len(names) else arguments.configs
        configs = dict(zip(names, map(load_config, arguments.configs), strict=True))
        study = Study(" against ".join(configs), configs)
    variants = {}
    for (name, config), *settings in itertools.product(study.variants.items(), *arguments.vary):
        label = [name] * (len(study.variants) > 1 or not settings)
        label += [setting.partition(".")[2] or setting for setting in settings]
        flags = [*arguments.overrides, *(f"--config.{setting}" for setting in settings)]
        variants[", ".join(label)] = with_overrides(config, flags)
    return Study(study.title, variants)


def run(arguments: argparse.Namespace) -> int:
    study = _study(arguments)

    from jaxlang.cli.runtime import set_up_jax
    from jaxlang.cli.terminal import console, print_table, showing_progress
    from jaxlang.reports.comparison import failures, finished
    from jaxlang.reports.comparison_table import comparison_table

    workdir = arguments.workdir or Path("runs", "compare", Path(arguments.study or "").stem)
    with showing_progress():
        set_up_jax()
        summary = jaxlang.compare(
            study, workdir, arguments.seeds, arguments.data, arguments.encoding
        )
    if not finished(summary):
        raise JaxlangError(f"every run failed; {failures(summary)[0]}")
    if arguments.json:
        print(json.dumps(summary))
    else:
        print_table(comparison_table(summary))
        console().print(summary["verdict"])
    return int(bool(failures(summary)))
