"""The Python in the README and the manual runs, links lead somewhere, and nothing is stale."""

import re
from pathlib import Path

import pytest
from reference_pages import anchor, pages

import clarray as xp

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OPTIONAL = {"distributed", "einops", "opt_einsum", "scipy", "sklearn", "torch", "xarray"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for package in OPTIONAL.intersection(re.findall(r"^(?:import|from) (\w+)", text, re.MULTILINE)):
        pytest.importorskip(package)
    if "clarray.opencl import" in text and xp.empty(0).device.is_host:
        pytest.skip("needs an OpenCL device")
    with xp.options(fallback="allow"):
        for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(compile(block, str(page), "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, section in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if section:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert section in map(anchor, headings)


def test_generated_pages_are_current_and_every_public_name_has_a_docstring():
    for path, text in pages().items():
        assert path.read_text("utf-8") == text, "run: PYTHONPATH=. python tests/reference_pages.py"


def test_the_index_has_every_page():
    index = (ROOT / "docs" / "index.md").read_text("utf-8")
    assert {page.name for page in PAGES[1:] if f"({page.name})" not in index} == {"index.md"}
