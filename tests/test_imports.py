"""What may import what, and what `import jaxlang` gives."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

import jaxlang

ROOT = Path(__file__).parents[1]
PRODUCTS = "jaxlang.detector", "jaxlang.chinese"
# These present the products to users, and so are no part of the core.
FRONT_ENDS = "jaxlang.__init__", "jaxlang.__main__", "jaxlang.cli", "jaxlang.serve"


def within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def imports():
    """Each module's imports, those inside functions too."""
    for path in (ROOT / "jaxlang").rglob("*.py"):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def broken_rule(module, imported):
    builds = [f"{product}.build" for product in PRODUCTS]
    if within(module, "jaxlang.training") and within(imported, "jaxlang.tasks", "jaxlang.runs"):
        return "the trainer imports no task"
    if not within(module, *PRODUCTS, *FRONT_ENDS) and within(imported, *PRODUCTS, *FRONT_ENDS):
        return "the core imports no product"
    if not within(module, *builds) and within(imported, *builds):
        return "prediction never imports a product's build/"
    return None


def test_the_three_import_rules():
    pairs = set(imports())
    assert ("jaxlang.runs", "jaxlang.training.loop.train_loop") in pairs
    assert {(*pair, rule) for pair in pairs if (rule := broken_rule(*pair))} == set()


def test_documented_names_resolve_and_are_listed_without_loading_jax():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    names = set(re.findall(r"(?<![\w/])jaxlang(?:\.\w+)+", text)) - {"jaxlang.json"}
    assert "jaxlang.models.load_model" in names
    code = f"""
import sys, jaxlang
assert {{name.split(".")[1] for name in {names}}} <= set(dir(jaxlang))
jaxlang.config.load_config, jaxlang.data.text.normalise_word, jaxlang.data.vocabulary.Vocabulary
assert "jax" not in sys.modules
{", ".join(sorted(names))}
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr


def test_editors_see_the_names_that_exist():
    tree = ast.parse(Path(jaxlang.__file__).read_bytes())
    declared = next(node for node in tree.body if isinstance(node, ast.If))
    names = {alias.name for node in declared.body for alias in node.names}
    assert set(jaxlang.__all__) - {"JaxlangError"} <= names <= set(dir(jaxlang))


def test_a_missing_extra_is_a_missing_attribute(monkeypatch):
    monkeypatch.setattr("jaxlang.extras.find_spec", lambda _: None)
    monkeypatch.delitem(sys.modules, "jaxlang.serve", raising=False)
    monkeypatch.delitem(vars(jaxlang), "serve", raising=False)
    with pytest.raises(AttributeError, match=r"jaxlang\[serve\]"):
        jaxlang.serve  # noqa: B018
