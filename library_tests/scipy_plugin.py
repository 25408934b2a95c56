"""A pytest plug-in that keeps SciPy's tests that take `xp`, and gives them clarray."""

import inspect
import re
import sys

import pytest

import clarray

# SciPy would spend seconds importing the other backends that are installed.
_OTHERS = [name for name in ("torch", "cupy", "jax", "dask") if name not in sys.modules]
sys.modules.update(dict.fromkeys(_OTHERS))
import scipy.conftest  # noqa: E402

for _name in _OTHERS:
    del sys.modules[_name]

# SciPy's marks, such as np_only, apply only to backends that it knows.
scipy.conftest.xp_known_backends.add("clarray")


def pytest_ignore_collect(collection_path):
    if collection_path.match("test_*.py"):
        return not re.search(rb"\bxp\b", collection_path.read_bytes()) or None
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector, name, obj):
    """Drop other tests before their parameters are expanded, which takes most of the time."""
    if collector.funcnamefilter(name) and inspect.isfunction(obj):
        return None if "xp" in inspect.signature(obj).parameters else []
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_generate_tests(metafunc):
    """Replace the fixture's own list of backends, unless the test brings one."""
    for mark in metafunc.definition.iter_markers("parametrize"):
        names = mark.args[0] if mark.args else mark.kwargs["argnames"]
        if "xp" in (re.split(r"[,\s]+", names) if isinstance(names, str) else names):
            return
    if "xp" in metafunc.fixturenames:
        ours = [pytest.param(clarray, id="clarray")]
        metafunc.definition.add_marker(pytest.mark.parametrize("xp", ours, indirect=True))


@pytest.hookimpl(tryfirst=True)
def pytest_fixture_setup(fixturedef):
    # SciPy 1.17 computes devices() + [None], but the 2025.12 standard returns a tuple.
    if fixturedef.argname == "devices" and fixturedef.func.__module__ == "scipy.conftest":
        fixturedef.func = lambda xp: [*xp.__array_namespace_info__().devices(), None]


def pytest_collection_modifyitems(items):
    items[:] = [
        item
        for item in items
        if hasattr(item, "callspec")
        and item.callspec.params.get("xp") is clarray
        and not item.get_closest_marker("slow")
    ]
