import json
import subprocess
import sys
from pathlib import Path

import pytest

from jaxlang.cli import main
from jaxlang.cli.overrides import with_overrides
from jaxlang.config import load_config

ROOT = Path(__file__).parents[2]


def test_the_scripts_train_and_evaluate(words_file, tmp_path, capsys):
    flags = [
        f"--config.data.path={words_file}",
        "--config.train.steps=300",
        "--config.train.batch_size",
        "16",
    ]
    command = [sys.executable, ROOT / "train.py", f"--config={ROOT / 'configs/cnn.py'}", *flags]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Step 300: validation" in done.stderr
    folder = tmp_path / "runs/cnn"
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert page.count("<svg") == 4
    assert "<b>" not in page
    assert "<th>&lt;b&gt;</th>" in page

    (tmp_path / "test.csv").write_text("Label,Word\nNO,Abcab!\nna,hihih\n[bold],x\n")
    assert main(["eval", f"--workdir={folder}", f"--data={tmp_path / 'test.csv'}", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["accuracy"] == pytest.approx(2 / 3)
    assert main(["eval", f"--workdir={folder}", f"--data={tmp_path / 'test.csv'}"]) == 0
    assert "[bold]" in capsys.readouterr().out


def test_overrides_of_each_type():
    flags = [
        "model.widths=(2,3)",
        "data.strip_accents",
        "data.loss_weights={'fi': 2}",
        "data.languages=('de','nl')",
        "train.clip_norm=1",
    ]
    config = with_overrides(load_config("cnn"), [f"--config.{flag}" for flag in flags])
    assert (config.model.widths, config.data.languages) == ((2, 3), ("de", "nl"))
    assert (config.data.strip_accents, config.data.loss_weights, config.train.clip_norm) == (
        True,
        {"fi": 2},
        1,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "train --config=cnn --config.train.batchsize=8",
            "did you mean --config.train.batch_size?",
        ),
        ("train --config=cnn --config.train.steps=many", "config.train.steps"),
        ("train --config=cnn --config.train.steps=0", "config.train.steps is 0"),
        ("train --config=gru --config.model.cell=rnn", "one of gru, lstm"),
        ("train --config=transformer --config.model.heads=3", "multiple of heads"),
        ("train --config=cnn --config.data.languages=('de','xx')", "no list for 'xx'"),
        ("train --config=cnn --config.data.path=missing.tsv", "missing.tsv: no such file"),
        ("train --config=cnn --config.data.path=empty.tsv", "empty.tsv: the file holds no"),
        ("train --config=cnn --config.data.path=unlabelled.tsv", "row 2 has no label"),
        ("train --config=bigru --config.data.path=unlabelled.tsv", "unlabelled.tsv: no column"),
        ("train --config=cnm", "no such config"),
        ("train --config=misspelt.py", "misspelt.py:4: AttributeError"),
        ("train", "required: --config"),
        ("eval --workdir=.", "model.safetensors: no such model file"),
        ("eval --workdir=. --jsn", "unknown argument --jsn"),
    ],
)
def test_bad_input_gets_one_line_before_any_training(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("empty.tsv").touch()
    Path("unlabelled.tsv").write_text("a\tx\nb\n")
    Path("misspelt.py").write_text(
        "import jaxlang\ndef get_config():\n  c = jaxlang.load_config('cnn')\n  c.sed = 1"
    )
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.strip().splitlines()
    assert message in line
    assert not Path("runs").exists()


def test_importing_and_help_load_no_jax():
    code = "import sys, jaxlang.cli\ntry: jaxlang.cli.main(['train', '--help'])"
    code += "\nfinally: assert 'jax' not in sys.modules"
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT, check=True
    )
    assert "--workdir" in done.stdout
