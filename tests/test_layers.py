"""Imports point downwards only, and never form a cycle."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

# From the bottom up. A part may import itself and those in earlier rows, but none in its own row.
LAYERS = [
    ["_runtime"],
    ["_engine"],
    ["_array"],
    ["_namespace"],
    ["blas", "fft", "lib", "linalg", "opencl", "random", "special"],
    ["__init__"],
    ["_adapters", "_bench", "_doctor", "_tuner", "dask", "torch"],
    ["_cli"],
    ["__main__"],
]
HEIGHTS = {part: height for height, row in enumerate(LAYERS) for part in row}

# `import clarray` installs a hook, which loads each adapter only once its library is there.
HOOK = ("clarray", "clarray._adapters")


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


PATHS = {name_of(path): path for path in sorted((ROOT / "clarray").rglob("*.py"))}


def part_of(module):
    return module.split(".")[1] if "." in module else "__init__"


def imported_names(node, package):
    """Yield what is imported anywhere under a node, except for type checkers alone."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        source = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            yield f"{source}.{alias.name}" if f"{source}.{alias.name}" in PATHS else source
    else:
        for_checkers = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
        for child in node.orelse if for_checkers else ast.iter_child_nodes(node):
            yield from imported_names(child, package)


@pytest.fixture(scope="module")
def imports():
    """For each of clarray's modules, those that it imports."""
    found = {}
    for module, path in PATHS.items():
        tree = ast.parse(path.read_text(encoding="utf-8"))
        found[module] = PATHS.keys() & imported_names(tree, name_of(path.parent))
    return found


def test_every_part_has_a_layer():
    assert set(map(part_of, PATHS)) == set(HEIGHTS)


@pytest.mark.parametrize("part", HEIGHTS)
def test_a_part_imports_only_those_below(part, imports):
    allowed = {part, *(other for other in HEIGHTS if HEIGHTS[other] < HEIGHTS[part])}
    pairs = [(a, b) for a in imports if part_of(a) == part for b in imports[a]]
    assert [(a, b) for a, b in pairs if part_of(b) not in allowed and (a, b) != HOOK] == []


def test_imports_form_no_cycle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(PATHS)


def test_the_architecture_page_names_every_part():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    assert [p for p in HEIGHTS if f"`{p}/`" not in page and f"`{p}.py`" not in page] == []
