import sys
from types import SimpleNamespace

import jax
import pytest

from jaxlang.cli import main
from jaxlang.cli.runtime import set_up_jax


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
    monkeypatch.setattr("jaxlang.extras.find_spec", lambda _: None)
    monkeypatch.delitem(sys.modules, "jaxlang.serve", raising=False)
    assert main(arguments) == 2
    assert capsys.readouterr().err.endswith(f'run pip install "jaxlang[{extra}]"\n')


def test_an_nvidia_driver_beside_a_cpu_only_jax_is_pointed_out(monkeypatch, caplog):
    monkeypatch.setattr("shutil.which", lambda name: f"/bin/{name}")
    monkeypatch.setattr("jax.default_backend", lambda: "cpu")
    monkeypatch.setitem(jax.config._value_holders, "jax_platforms", SimpleNamespace(value=""))
    set_up_jax()
    assert "JAX runs on the CPU" in caplog.text
