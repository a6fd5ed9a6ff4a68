import re
from dataclasses import fields
from pathlib import Path

import pytest

from jaxlang.cli import main
from jaxlang.config.experiment import _SECTIONS

ROOT = Path(__file__).parents[1]
PAGES = [
    "README.md",
    *(
        f"docs/{name}.md"
        for name in "detector characters proofreading pinyin library server export".split()
    ),
]


@pytest.mark.parametrize("page", PAGES)
def test_examples_run_and_give_what_their_comments_say(page, mixed_types, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if page == "docs/export.md":
        pytest.importorskip("onnxruntime")
        assert main(["export", "detector"]) == 0
        assert main(["export", "detector", "--output=detector.stablehlo"]) == 0
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)
    code, claims = re.subn(
        r"^(\S.*?)\s+# → (.*)$", r"assert \1 == \2", "\n".join(blocks), flags=re.M
    )
    assert claims
    exec(code, {})


def test_every_config_field_is_documented():
    page = (ROOT / "docs/configs.md").read_text(encoding="utf-8")
    names = {field.name for section in _SECTIONS.values() for field in fields(section)}
    assert {name for name in names if f"`{name}`" not in page} == set()
