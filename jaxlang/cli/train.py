"""Train a model from a config, or resume its run."""

import argparse
from pathlib import Path

import jaxlang
from jaxlang.config import Config, load_config
from jaxlang.config.experiment import with_architecture
from jaxlang.errors import JaxlangError
from jaxlang.pretrained import model_name, model_path

# Gives the data and training settings for fine-tuning each kind of model.
_CONFIG_OF_KIND = {
    "cnn": "cnn",
    "recurrent": "gru",
    "transformer": "transformer",
    "recurrent_cloze": "every_position",
    "transformer_cloze": "cloze_transformer",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", help="a shipped config's name, or a path")
    parser.add_argument(
        "--config.train.init_from",
        dest="init_from",
        metavar="MODEL",
        help="fine-tune this run, model file or shipped model; it gives the architecture",
    )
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


def _fine_tuning_config(source: str | None, parent: str, workdir: Path) -> Config:
    from jaxlang.weights import MODEL_FILE, ModelFile

    # A run that has begun needs its parent no more.
    gone = not model_path(parent).expanduser().exists() and (workdir / MODEL_FILE).exists()
    theirs = ModelFile.load(workdir if gone else model_path(parent).expanduser()).config
    config = load_config(source or _CONFIG_OF_KIND[theirs.model.kind])
    config.train.init_from = parent
    return with_architecture(config, theirs) if config.model.kind == theirs.model.kind else config


def run(arguments: argparse.Namespace) -> None:
    from jaxlang.cli.overrides import with_overrides

    if parent := arguments.init_from:
        workdir = Path(arguments.workdir or f"runs/{model_name(model_path(parent))}-tuned")
        config = _fine_tuning_config(arguments.config, parent, workdir)
    elif arguments.config:
        workdir = Path(arguments.workdir or f"runs/{Path(arguments.config).stem}")
        config = load_config(arguments.config)
    else:
        raise JaxlangError("required: --config, as in --config=cnn; see jaxlang train --help")
    config = with_overrides(config, arguments.overrides)
    config.check()

    from jaxlang.cli.runtime import set_up_jax
    from jaxlang.cli.terminal import print_evaluation, showing_progress

    with showing_progress():
        set_up_jax(arguments.coordinator, arguments.processes, arguments.process_id)
        from jaxlang.training.hosts import is_leader

        evaluation = jaxlang.train(config, workdir)
    if is_leader():
        print_evaluation(evaluation, arguments.json, tables=1)
