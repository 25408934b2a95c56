import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import needs_opencl, run

from clarray._runtime import cache

ADD = "with xp.profile() as p: r = (xp.asarray([1, 2]) + 1).tolist()\nprint(r, p.compiles)"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    return tmp_path / "kernels"


def test_the_entries_that_went_unused_longest_make_way(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT", 10_000)
    monkeypatch.setattr(cache, "_SAVES_BETWEEN_PRUNINGS", 1)
    folder.mkdir()
    (folder / "notes.txt").write_text("not ours")
    for number in range(40):
        cache.save(str(number), bytes(968))
        os.utime(cache._path(str(number)), (number, number))
        assert cache.load("0") is not None
        assert len(list(folder.iterdir())) <= 12
    assert cache.load("1") is None
    assert cache.load("39") is not None
    assert (folder / "notes.txt").exists()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_a_full_or_read_only_disk_leaves_nothing_behind(folder, monkeypatch, code):
    def fail(path, *data):
        raise OSError(code, os.strerror(code))

    cache.save("old", b"kept")
    monkeypatch.setattr(os, "utime", fail)
    monkeypatch.setattr(Path, "write_bytes", lambda path, data: (open(path, "w").close(), fail(0)))
    cache.save("new", b"lost")
    assert (cache.load("old"), cache.load("new")) == (b"kept", None)
    assert len(list(folder.iterdir())) == 1


@needs_opencl
def test_a_cache_that_cannot_exist_only_costs_time(tmp_path):
    (tmp_path / "file").touch()
    assert run(ADD, CLARRAY_CACHE_DIR=str(tmp_path / "file")) == "[2, 3] 1\n"


@needs_opencl
def test_processes_share_a_cold_cache(folder):
    with ThreadPoolExecutor(3) as threads:
        assert all(output.startswith("[2, 3]") for output in threads.map(run, [ADD] * 3))
    assert not list(folder.glob("*.*"))
    assert run(ADD) == "[2, 3] 0\n"
