"""SciPy and scikit-learn keep large arrays on the device.

SciPy reads its switch when it is imported, so one fresh interpreter makes all the calls.
"""

import json
import re

import numpy as np
import pytest
from support import ROOT, needs_fp64, needs_opencl, run

import clarray as xp

pytest.importorskip("sklearn", minversion="1.9")
pytestmark = [needs_opencl, needs_fp64]

CALLS = {
    "ttest_ind": "stats.ttest_ind(a, b + 0.05)",
    "pearsonr": "stats.pearsonr(a, b + 0.05 * a)",
    "softmax": "[special.softmax(a, axis=1)]",
    "fftconvolve": "[signal.fftconvolve(a, b[:97, :1])]",
    "rfftn": "[fft.rfftn(a)]",
    "ridge": "[Ridge(solver='svd').fit(a, a[:, 0] + b[:, 0]).predict(b)]",
}
SHAPE = (4000, 8)


def measure():
    """Print each call's error, and the bytes that it reads from the device."""
    from scipy import fft, signal, special, stats
    from sklearn.linear_model import Ridge

    names = {"fft": fft, "signal": signal, "special": special, "stats": stats, "Ridge": Ridge}
    host = dict(zip("ab", np.random.default_rng(0).standard_normal((2, *SHAPE), np.float32)))
    device = {name: xp.asarray(x) for name, x in host.items()}
    report = {}
    for name, call in CALLS.items():
        with xp.profile() as profile, xp.options(fallback="raise"):
            results = list(eval(call, names | device))
            xp.synchronize(*results)
        copies = [event for event in profile.events if event.kind == "transfer"]
        read = sum(event.nbytes for event in copies if event.name != "to the device")
        pairs = zip(results, eval(call, names | host), strict=True)
        error = max(np.abs(np.asarray(x) - y).max() / np.abs(y).max() for x, y in pairs)
        report[name] = read, float(error)
    print(json.dumps(report))


@pytest.fixture(scope="module")
def report():
    """Run the manual's example, which sets both switches, and then the calls."""
    example = re.search(r"```py\n(.*?)```", (ROOT / "docs/scipy.md").read_text("utf-8"), re.DOTALL)
    output = run(f"{example[1]}\nimport test_scipy_and_sklearn as calls\ncalls.measure()")
    line = re.search(r"^\{.*", output, re.MULTILINE)
    assert line, output
    return json.loads(line[0])


@pytest.mark.parametrize("name", CALLS)
def test_no_large_array_goes_to_the_host(report, name):
    read, error = report[name]
    assert read < SHAPE[0] // 4  # a sixteenth of one column
    assert error < 1e-4
