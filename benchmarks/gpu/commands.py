"""A short real run of each shipped config, and the commands that use the shipped models."""

import contextlib
import io
import json
import os
import time
from pathlib import Path

import jax

from benchmarks.waves import Job, Measure
from jaxlang import cli
from jaxlang.config import CharacterData, CorpusData, DetectorData, load_config
from jaxlang.config.experiment import shipped_configs

_TOY_SIZES = dict.fromkeys(["embedding", "width", "filters", "feed_forward", "hidden"], 8)
_FEW_LANGUAGES = "--config.data.languages=('da','el')"


def toy_overrides(name: str) -> list[str]:
    config = load_config(name)
    sizes = {field: size for field, size in _TOY_SIZES.items() if getattr(config.model, field, 0)}
    flags = [f"--config.model.{field}={size}" for field, size in (sizes | {"depth": 1}).items()]
    flags += ["--config.train.batch_size=8", "--config.train.steps_per_call=2"]
    if isinstance(config.data, CorpusData):
        return [*flags, "--config.data.max_characters=200"]
    return [*flags, _FEW_LANGUAGES, "--config.data.train_words=200"]


def _training(name: str, corpus: Path, folder: Path, toy: bool) -> list[str]:
    config = load_config(name)
    calls = 1 if isinstance(config.data, DetectorData) else 20  # Its n-grams train on the CPU.
    steps = 2 if toy else calls * config.train.steps_per_call
    flags = ["train", "--json", f"--config={name}", f"--workdir={folder / name}"]
    flags += [f"--config.train.{field}={steps}" for field in ("steps", "eval_every", "log_every")]
    # The parts that the CPU builds after the network are kept small.
    if isinstance(config.data, CorpusData):
        flags += [f"--config.data.path={corpus}", "--config.data.held_out_passages=20"]
    if isinstance(config.data, CharacterData):
        flags += ["--config.data.listed_words=0"]
    if isinstance(config.data, DetectorData):
        flags += [
            _FEW_LANGUAGES,
            "--config.data.common_words=1000",
            "--config.data.rare_words=1000",
        ]
    return flags + (toy_overrides(name) if toy else [])


def command_jobs(corpus: Path, folder: Path, toy: bool) -> list[Job]:
    (folder / "essay.txt").write_text("他跟我说他很高心。", encoding="utf-8")
    export = ["export", "detector", "--format=stablehlo", f"--output={folder / 'x.stablehlo'}"]
    commands = {
        f"train {name}": (_training(name, corpus, folder, toy), 0, "{")
        for name in shipped_configs()
    } | {
        "detect": (["detect", "Donaudampfschiffverspätungen"], 0, "de"),
        "check": (["check", str(folder / "essay.txt")], 1, "兴"),
        "export": (export, 0, ""),
    }
    return [Job(f"run {name}", f"{__name__}:run", command) for name, command in commands.items()]


def run(arguments: list[str], expected_status: int, expected_text: str) -> Measure:
    """The commands are checked side by side, so their seconds are not benchmarks."""
    if arguments[0] != "train":  # These must hold little memory without being told to.
        os.environ.pop("XLA_PYTHON_CLIENT_PREALLOCATE", None)
    start, output = time.perf_counter(), io.TextIOWrapper(io.BytesIO(), "utf-8")
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(io.StringIO()) as errors:
        status = cli.main(arguments)
    output.seek(0)
    if status != expected_status or expected_text not in (printed := output.read()):
        raise RuntimeError(f"status {status}: {errors.getvalue()[-200:] or 'a wrong answer'}")
    result = {"device": jax.default_backend(), "seconds": round(time.perf_counter() - start)}
    result["GPU MB"] = (jax.devices()[0].memory_stats() or {}).get("pool_bytes", 0) // 10**6
    if arguments[0] == "train":
        scores = json.loads(printed)
        result["held-out accuracy"] = f"{scores.get('accuracy', scores.get('top1')):.1%}"
    return lambda: result
