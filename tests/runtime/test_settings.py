"""Settings that are read once in a process, so each test starts its own."""

import os

import pytest
from support import needs_opencl, run

HALF_SUM = """
x, y = xp.asarray([7.0390625], xp.float16), xp.asarray([7.20703125], xp.float16)
total = x + y
x += y
print(total.item(), x.item(), x.device.kind)
"""


def test_float16_needs_no_extension():
    assert run(HALF_SUM, CLARRAY_DISABLE="fp16,fp64,ptx").startswith("14.25 14.25")


def test_without_a_driver_everything_runs_on_the_host_and_says_so_once():
    hide = "import pyopencl; pyopencl.get_platforms = lambda: []\n"
    output = run(hide + HALF_SUM + "xp.ones(2) + 1", CLARRAY_DEVICE="", CLARRAY_FALLBACK="")
    assert output.startswith("14.25 14.25 host")
    assert output.count("no OpenCL driver was found") == 1


@needs_opencl
def test_without_float64_precision_is_kept():
    code = """
with xp.profile() as p:
    x = xp.asarray([1.0, 2.0, 3.0]) / 3
    x[1:] += x[:-1]
print(x.tolist() == [1 / 3, 2 / 3 + 1 / 3, 1 + 2 / 3], p.fallbacks)
"""
    output = run(code, CLARRAY_DISABLE="fp64", CLARRAY_FALLBACK="")
    assert output.startswith("True 2")
    assert output.count("has no float64") == 1


@needs_opencl
def test_the_disk_cache_saves_compiles_and_survives_damage(tmp_path):
    code = "with xp.profile() as p: r = (xp.asarray([1, 2]) + 1).tolist()\nprint(r, p.compiles)"
    outputs = [run(code, CLARRAY_CACHE_DIR=str(tmp_path)) for _ in range(2)]
    for entry in (tmp_path / "kernels").iterdir():
        entry.write_bytes(entry.read_bytes()[:-9])
    outputs.append(run(code, CLARRAY_CACHE_DIR=str(tmp_path)))
    assert [output.splitlines()[0] for output in outputs] == ["[2, 3] 1", "[2, 3] 0", "[2, 3] 1"]


@needs_opencl
def test_the_memory_limit():
    code = """
kept = xp.asarray(np.ones(1 << 20, np.float32))
try:
    xp.empty(1 << 22, np.float32)
except MemoryError as error:
    print(error)
print(int(kept.sum()))
"""
    refusal, total = run(code, CLARRAY_MEMORY_LIMIT="16MB").splitlines()[:2]
    assert "16,777,216 bytes" in refusal
    assert "16,000,000" in refusal
    assert total == str(1 << 20)


@needs_opencl
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_raises_and_does_not_hang():
    code = """
import os
x = xp.ones(3, xp.int32) + 1
x.tolist()
if os.fork() == 0:
    try:
        x.tolist()
    except RuntimeError as error:
        print(error, flush=True)
    raise SystemExit
print("status", os.wait()[1])
"""
    output = run(code)
    assert "'spawn'" in output
    assert "status 0" in output


@pytest.mark.parametrize(
    "name", ["DEVICE", "FALLBACK", "FUSION", "DISABLE", "MEMORY_LIMIT", "LIMITS"]
)
@needs_opencl
def test_a_bad_setting_is_named(name):
    output = run("xp.ones(2) + 1", **{f"CLARRAY_{name}": "nonsense"})
    assert f"ValueError: CLARRAY_{name}" in output
    assert "nonsense" in output


def test_import_opens_no_device():
    code = "from clarray._runtime.context import Fork; print(Fork.drivers_loaded)"
    assert run(code).strip() == "False"
