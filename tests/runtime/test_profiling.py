"""What a profile exports."""

import json
import time
from itertools import pairwise

import numpy as np
from support import DEVICE, needs_opencl

import clarray as xp
from clarray.opencl import Kernel


@needs_opencl
def test_the_trace_has_every_event_in_order(tmp_path, monkeypatch):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    fresh = Kernel(f"kernel void fill(global int *x) {{ *x = 3; }}  // {time.time_ns()}")
    start = time.perf_counter()
    with xp.options(fallback="allow"), xp.profile() as profile:
        x = xp.asarray(np.arange(5, dtype=np.int32))
        fresh(x, size=1)
        np.asarray(x), xp.polyder(x)
    elapsed = (time.perf_counter() - start) * 1e6
    profile.export_trace(tmp_path / "trace.json")

    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    slices = [e for e in events if e["ph"] == "X"]
    assert len(slices) == len(profile.events)
    assert [(e["name"].split(":")[0], tracks[e["tid"]]) for e in slices[:5]] == [
        ("transfer to the device", "MainThread"),
        ("compile custom", "MainThread"),
        ("custom", str(DEVICE)),
        ("transfer to the host", "MainThread"),
        ("fallback polyder", "MainThread"),
    ]
    assert slices[0]["args"] == {"bytes": 20}
    for event, following in pairwise(slices[:5]):
        assert 0 <= event["ts"] <= event["ts"] + event["dur"] <= following["ts"] <= elapsed


@needs_opencl
def test_kernels_of_one_name_keep_their_own_sources():
    arrays = [xp.asarray(np.ones(3, dtype)) for dtype in ("int32", "float32", "int32")]
    with xp.profile() as profile:
        for x in arrays:
            xp.synchronize(-x)
    assert list(profile.sources) == ["negative", "negative #2"]
    assert "negative_i32" in profile.sources["negative"]
    assert "negative_f32" in profile.sources["negative #2"]
