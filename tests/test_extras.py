import sys
from types import SimpleNamespace

import pytest

from jaxlang.cli import main


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [
        (["serve"], "serve"),
        (["export", "detector"], "export"),
        (["export", "detector", "--format=stablehlo"], "export"),
    ],
)
def test_a_missing_extra_names_its_command(arguments, extra, monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jaxlang.extras.sys", SimpleNamespace(version_info=(3, 14)))
    monkeypatch.setattr("jaxlang.extras.find_spec", lambda _: None)
    monkeypatch.delitem(sys.modules, "jaxlang.serve", raising=False)
    assert main(arguments) == 2
    assert capsys.readouterr().err.endswith(f'run pip install "jaxlang[{extra}]"\n')


def test_onnx_export_says_why_it_cannot_run_on_python_3_15(monkeypatch, tmp_path, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jaxlang.extras.sys", SimpleNamespace(version_info=(3, 15)))
    monkeypatch.setattr("jaxlang.extras.find_spec", lambda _: None)
    assert main(["export", "detector"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "no build for Python 3.15" in line and "--format=stablehlo" in line
    assert not any(tmp_path.iterdir())
