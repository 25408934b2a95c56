"""The benchmarks' sweep leaves out no public function, and can tell a wrong result."""

import importlib
import inspect
import operator
import re
from pathlib import Path

import numpy as np
import pytest

import clarray as xp


@pytest.fixture
def benchmark_module(monkeypatch):
    pytest.importorskip("array_api_compat")
    pytest.importorskip("scipy")
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module


def public_functions(module, prefix=""):
    for name in module.__all__:
        member = getattr(module, name)
        if inspect.ismodule(member):
            if member.__name__.startswith("clarray"):
                yield from public_functions(member, f"{prefix}{name}.")
        elif callable(member) and not inspect.isclass(member):
            yield prefix + name, member


def test_every_public_function_has_a_case(benchmark_module):
    cases, trials = map(benchmark_module, ("sweep_cases", "sweep_trials"))
    names = cases.NOT_TIMED.split()
    for case in [case for group in cases.GROUPS.values() for case in group]:
        assert any(trials.is_defined(case, dtype) for dtype in ("float32", "int32")), case
        names += re.findall(r"^xp\.([\w.]+)", case.code)
    covered = [operator.attrgetter(name)(xp) for name in names]
    assert [name for name, function in public_functions(xp) if function not in covered] == []


@pytest.mark.parametrize(("code", "right"), [("x + y", True), ("x + (xp.__name__ < 'd')", False)])
def test_results_are_checked(benchmark_module, code, right):
    cases, trials = map(benchmark_module, ("sweep_cases", "sweep_trials"))
    trial = trials.Trial(100, "int32", "contiguous", "clarray", cases.Case(code, None, "r"))
    with xp.options(fallback="allow"):
        assert trials.check(trial, np)[1] == {"right": right}
