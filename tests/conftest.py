import os

import numpy as np
import pytest

import clarray as xp
from clarray._engine import evaluate

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or JAX takes most of a GPU


def pytest_report_header():
    device = xp.empty(0).device
    return f"clarray device: {device}, with {device.style} kernels"


@pytest.fixture(autouse=True)
def _no_silent_fallback():
    """Forbid the fallback wherever it is not needed. Tests of the fallback allow it themselves."""
    policy = "raise" if xp.empty(0).device.fp64 else "allow"
    with xp.options(fallback=policy), np.errstate(all="ignore"):
        yield


@pytest.fixture
def always_fuse(monkeypatch):
    """Give small arrays the fused kernels that large ones get."""
    monkeypatch.setattr(evaluate, "FUSE_AT_ONCE", 0)
