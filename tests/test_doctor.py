import json

import numpy as np
import pytest
from support import DEVICE, needs_opencl, run

from clarray._cli import main
from clarray._doctor import advice, checks


def test_this_device_passes(capsys, monkeypatch):
    monkeypatch.setattr("clarray._runtime.discovery.devices", lambda: (DEVICE,))
    assert main(["doctor", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert len(report["self_test"]) > 15
    (found,) = report["devices"]
    assert found["default"]
    if not DEVICE.is_host:
        assert found["limits"]["work_items"] == DEVICE.max_group_size
        assert ("float64 and complex128" in found["on_host"]) != DEVICE.fp64
        on_host = [x["name"] for x in report["self_test"] if x["on_host"]]
        assert len(on_host) == (0 if DEVICE.fp64 else 2)
        assert all("float64" in name for name in on_host)


@needs_opencl
def test_wrong_numbers_and_errors_fail(capsys, monkeypatch):
    def off_by(error):
        return lambda x: x + (error if type(x) is not np.ndarray else 0)

    ones = (np.ones(5, np.float32),)
    planted = [
        checks.Check("exact", off_by(2e-7), ones),
        checks.Check("near", off_by(2e-7), ones, 4),
        checks.Check("far", off_by(1e-5), ones, 4),
        checks.Check("nan", off_by(np.nan), ones, 4),
        checks.Check("raises", lambda x: x[7], ones),
    ]
    monkeypatch.setattr(checks, "checks", lambda: planted)
    monkeypatch.setattr("clarray._runtime.discovery.devices", lambda: (DEVICE,))
    assert main(["doctor"]) == 1
    output = capsys.readouterr().out
    failed = [line.split()[1] for line in output.splitlines() if "FAILED" in line]
    assert failed == ["exact", "far", "nan", "raises"]
    assert "float32 subnormals" in output


def test_without_a_driver_it_says_what_to_install():
    code = """
import pyopencl; pyopencl.get_platforms = lambda: []
from clarray._cli import main
print("status", main(["doctor"]))
"""
    output = run(code, CLARRAY_DEVICE="")
    assert "Install one" in output
    assert output.endswith("status 3\n")


@pytest.mark.parametrize(
    ("release", "expected"),
    [
        ({"ID": "ubuntu", "ID_LIKE": "debian"}, "apt install pocl-opencl-icd"),
        ({"ID": "fedora"}, "dnf install mesa-libOpenCL"),
        ({"ID": "other"}, "conda-forge pocl"),
    ],
)
def test_advice_fits_the_system(monkeypatch, release, expected):
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("platform.freedesktop_os_release", lambda: release)
    monkeypatch.setattr(advice, "_gpu_vendors", lambda: {"AMD"})
    text = "\n".join(advice.what_to_install())
    assert expected in text
    assert "AMD" in text
    assert "NVIDIA" not in text
