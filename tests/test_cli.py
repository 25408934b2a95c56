import json

import numpy as np
import pytest
from support import DEVICE

import clarray as xp
from clarray._bench import cases, clblast
from clarray._cli import main

SMALL = ["bench", "--sizes", "70", "--length", "5000"]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    """Leave out CLBlast, which takes long to compile, and CuPy; and time each case once."""
    monkeypatch.setattr(clblast, "is_installed", lambda: False)
    monkeypatch.setattr("clarray._bench.table.let_numpy_settle", lambda device: None)
    monkeypatch.setattr("clarray._bench.table.peers", lambda device: [np])
    monkeypatch.setattr("clarray._bench.table.seconds", lambda call, wait: (0.5, wait(call())))


def test_devices(capsys):
    assert main(["devices"]) == 0
    (default,) = (line for line in capsys.readouterr().out.splitlines()[:-1] if line[0] == "*")
    assert str(DEVICE) in default


def test_bench_as_json(capsys):
    assert main([*SMALL, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["device"] == str(DEVICE)
    assert {"a @ b, 70", "axpy", "dot", "sum"} <= {row["case"] for row in report["cases"]}
    assert all(result["correct"] for row in report["cases"] for result in row["results"].values())


def test_bench_notices_a_wrong_result(capsys, monkeypatch):
    monkeypatch.setattr(cases, "_axpy", lambda xp, x, y: y + 0.7501 * x)
    monkeypatch.setattr(xp, "dot", lambda x, y: xp.sum(x[1:] * y[1:]))
    assert main(SMALL) == 1
    flagged = [
        line.split()[0] for line in capsys.readouterr().out.splitlines() if "inexact" in line
    ]
    assert flagged == ["axpy", "dot"]


def test_bad_arguments(capsys):
    with pytest.raises(SystemExit):
        main(["bench", "--length", "0"])
    assert "positive" in capsys.readouterr().err
