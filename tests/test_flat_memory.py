import gc
import runpy
from pathlib import Path

import numpy as np
import pytest
from support import DEVICE, needs_opencl

import clarray as xp
from clarray._runtime.memory import bytes_in_use


@needs_opencl
def test_mixed_operations_leave_nothing_behind():
    pytest.importorskip("resource")
    soak = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "soak.py"))
    rng, sizes = np.random.default_rng(0), []
    for _ in range(3):
        soak["churn"](600, rng, [None] * 16, longest=23)
        xp.synchronize()
        gc.collect()
        nodes = sum(type(x).__name__ == "Node" for x in gc.get_objects())
        sizes.append((bytes_in_use(DEVICE), nodes))
    assert sizes[0] == sizes[1] == sizes[2]
