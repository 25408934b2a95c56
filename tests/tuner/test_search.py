"""The tuner cannot be fooled, and loses nothing."""

import json
import time

import numpy as np
import pytest
from support import DEVICE
from tuner_support import rigged_job

from clarray._cli import main
from clarray._runtime.parameters import validate
from clarray._runtime.tuning import look_up, tables_in
from clarray._tuner import worker
from clarray._tuner.cases import Product
from clarray._tuner.jobs import MAKERS, Job, jobs
from clarray._tuner.records import Records
from clarray._tuner.search import _LONGEST, LOST, WON, Search, is_clear_win

pytestmark = pytest.mark.skipif(DEVICE.is_host, reason="the host has no kernels")


@pytest.fixture(autouse=True)
def _own_results(tmp_path, monkeypatch):
    """Keep results apart from the user's, but share the compiled kernels."""
    for module in ("_runtime.tuning", "_tuner.command"):
        monkeypatch.setattr(f"clarray.{module}.user_folder", lambda: tmp_path / "tuning")


def stored():
    return tables_in(Records(DEVICE).path.parent, DEVICE)


def tune(job, report=lambda doing: None):
    search = Search(DEVICE, [job], stored(), Records(DEVICE), deadline=60)
    search.run(200, 0, report)
    return search.climbs[0]


def chosen():
    return look_up(stored(), "reduction", "int8")


def test_unsound_candidates_are_never_chosen():
    expected = {
        "hangs": "missed its deadline",
        "crashes": "crashed with status 139",
        "wrong": "gave wrong numbers",
        "writes nothing": "left part of its result unwritten",
        "wrong when ragged": "gave wrong numbers",
        "wrong when transposed": "gave wrong numbers",
        "slow": LOST,
    }
    job = rigged_job(*expected)
    search = Search(DEVICE, [job], [], Records(DEVICE), deadline=60)
    (climb,) = search.climbs

    def hurry_the_hang(doing):
        search._deadline = 1 if climb.tried.get('{"TASK": 256}') == "started" else 60

    search.run(200, 0, hurry_the_hang)
    assert list(climb.tried.values()) == [WON, *expected.values()]
    assert climb.is_finished and not climb.failure
    assert climb.best == {"TASK": 0} and chosen() == {}


def test_an_interrupted_run_resumes_and_keeps_a_clear_winner():
    job, progress = rigged_job("wrong", "fast"), Records(DEVICE).path.with_suffix(".progress")

    def interrupt(doing):
        if "512" in progress.read_text():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tune(job, interrupt)
    assert "gave wrong numbers" in progress.read_text() and chosen() == {}

    climb = tune(rigged_job("fast", "fast"))  # the first would now win, if it were tried again
    assert chosen() == climb.best == {"TASK": 512}
    assert climb.before > 2 * climb.after
    assert tune(job).before == 0  # nothing was left to measure


def test_a_candidate_that_twice_takes_the_tuner_down_is_given_up():
    job, records = rigged_job("fast"), Records(DEVICE)
    left_behind = []

    def note(climb, values):
        left_behind.append(records.path.with_suffix(".progress").read_text())
        return LOST

    for _ in range(2):
        search = Search(DEVICE, [job], [], Records(DEVICE), deadline=60)
        assert search.climbs[0].untried() == [{"TASK": 256}]
        search._judge(search.climbs[0], {"TASK": 256}, note)
        records.path.with_suffix(".progress").write_text(left_behind[-1])  # as a kill leaves it
    assert Search(DEVICE, [job], [], Records(DEVICE), deadline=60).climbs[0].is_finished


@pytest.mark.parametrize("limit", _LONGEST.values(), ids=_LONGEST)
def test_sizes_stop_growing_before_a_call_would_take_long(limit, monkeypatch):
    monkeypatch.setitem(_LONGEST, DEVICE.kind, limit)
    cases = [Product("float32", (64, 1, 64)), Product("float32", (4096, 4096, 1 << 15))]
    search = Search(DEVICE, [Job("gemm_launch", "all", {}, cases)], [], Records(DEVICE), 60)
    times = []

    def measure(climb, values, case):
        times.append(0.002 + case.work / 1e10)
        return worker.Measurement(times[-1], 0)

    monkeypatch.setattr(search, "_measure", measure)
    search._measure_incumbent(search.climbs[0])
    assert limit / 16 < max(times) < limit  # one rung has up to 16 times the work of the last
    assert [case.kind for case in search.climbs[0].cases] == [case.kind for case in cases]


def test_an_impossible_time_is_rejected():
    huge = Product("float32", (1 << 18,) * 3)
    with pytest.raises(worker.Rejected, match="physically"):
        worker._seconds(huge, lambda: None)
    assert worker._seconds(Product("float32", (64, 64, 64)), lambda: time.sleep(0.001)) >= 0.001


def test_noise_does_not_make_a_winner():
    rng = np.random.default_rng(0)

    def wins(ratio, noise):
        times = 1 + rng.exponential(noise, (1000, 2, 2, 16))
        return sum(is_clear_win(x * [[1], [ratio]], 0.04) for x in times)

    assert wins(1.03, 0.02) == wins(1.03, 0.3) == 0
    assert wins(1, 1) <= 5
    assert wins(0.9, 0.02) > 950
    faster, slower = np.ones((2, 2, 16)) * [[[1], [0.5]], [[1], [1.1]]]
    assert is_clear_win([faster], 0.04) and not is_clear_win([faster, slower], 0.04)


def test_every_family_has_sound_candidates_that_leave_accuracy_alone():
    dtypes = ["float16", "float32", "float64", "complex64", "complex128"]
    for name in MAKERS:
        found = jobs(DEVICE, {name: ()}, dtypes)
        assert found
        for job in found:
            assert not {"DEPTH_BYTES", "VECTOR_BYTES"} & set(job.defaults)
            validate(DEVICE, job.family, job.variant, job.defaults)
            assert job.neighbours(DEVICE, job.defaults)
            rungs = job.rungs(DEVICE)
            assert rungs[-1] == job.cases[-1] and any(n % 16 for n in rungs[0].sizes)


def test_the_command_tunes_the_users_shapes_and_exports(tmp_path, capsys):
    exported = tmp_path / "mine.json"
    assert main(["tune", "--export", str(exported)]) == 2
    assert "no results" in capsys.readouterr().err

    options = ["tune", "--dtypes", "float32", "--elementwise", "48x100", "--trsm", "70x3"]
    assert main([*options, "--compilers", "1"]) == 0
    printed = capsys.readouterr().out
    assert "elementwise float32" in printed and "70x3" in printed and "gemm" not in printed
    assert "unfinished" not in printed and "wrong" not in printed

    assert main(["tune", "--export", str(exported)]) == 0
    file = json.loads(exported.read_bytes())
    assert file["format"] == 1 and file["match"]["name"] == DEVICE.name
    assert "48x100" in file["measured"]["elementwise float32"]


def test_a_damaged_file_is_set_aside_before_results_are_saved():
    records = Records(DEVICE)
    records.path.parent.mkdir()
    records.path.write_text("{oops")
    with pytest.warns(RuntimeWarning, match=records.path.name):
        records.keep("reduction", "int8", {"TASK": 512})
    assert chosen() == {"TASK": 512}
    assert records.path.with_suffix(".damaged").read_text() == "{oops"


@pytest.mark.parametrize("bad", ["--gemm=4x4", "--gemv=0x4", "--budget=nan", "--dtypes=int8"])
def test_bad_options(bad, capsys):
    with pytest.raises(SystemExit):
        main(["tune", bad])
    assert bad.split("=")[1] in capsys.readouterr().err
