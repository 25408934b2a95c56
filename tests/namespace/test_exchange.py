"""Pickles, copies, DLPack and files."""

import copy
import os
import pickle
import pickletools
import subprocess
import sys

import numpy as np
import pytest
from support import DEVICE, DTYPES, random, same

import clarray as xp

# Format 1, written by protocol 3: int16 [[1, 2, 3], [4, 5, 600]] in Fortran order.
STORED = (
    b"\x80\x03cclarray\n_unpickle\n(K\x01X\x05\x00\x00\x00int16K\x02K\x03\x86X\x01\x00\x00\x00F"
    b"\x89C\x0c\x01\x00\x04\x00\x02\x00\x05\x00\x03\x00X\x02tR."
)


@pytest.mark.parametrize("dtype", DTYPES)
def test_pickle(dtype):
    a = random((3, 4), dtype)
    for pick in (lambda x: x, lambda x: x.T, lambda x: x[::-1, 1::2], lambda x: x[:0]):
        clone = pickle.loads(pickle.dumps(pick(xp.asarray(a))))
        same(clone, pick(a))
        assert clone.flags.writeable and clone.flags.f_contiguous == pick(a).flags.f_contiguous


def test_pickle_keeps_scalars_and_bfloat16():
    x = xp.arange(3)
    assert xp.isscalar(pickle.loads(pickle.dumps(x[1])))
    assert not xp.isscalar(pickle.loads(pickle.dumps(x[1, ...])))
    a = np.array([1.5, -3], pytest.importorskip("ml_dtypes").bfloat16)
    same(pickle.loads(pickle.dumps(xp.asarray(a))), a)


def test_the_stored_format_still_opens_and_is_still_written():
    expected = np.array([[1, 2, 3], [4, 5, 600]], np.int16, order="F")
    same(pickle.loads(STORED), expected)
    assert pickletools.optimize(pickle.dumps(xp.asarray(expected), 3)) == STORED
    with pytest.raises(ValueError, match="format 2"):
        pickle.loads(STORED.replace(b"(K\x01", b"(K\x02"))


def test_a_pickle_opens_on_another_device():
    code = "import pickle, sys; x = pickle.load(sys.stdin.buffer); print(x.device, x)"
    done = subprocess.run(
        [sys.executable, "-c", code],
        input=pickle.dumps(xp.arange(3) * 2),
        env=os.environ | {"CLARRAY_DEVICE": "host", "PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        check=True,
    )
    assert done.stdout.strip() == b"host [0 2 4]"


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy])
def test_copies_are_independent(clone):
    x = xp.asarray([0, 1, 2], device="host")
    y = clone(x)
    y[0] = 9
    same(x, np.arange(3))
    assert y.device is x.device


def test_dlpack_export_is_a_copy_that_loses_no_write():
    a = random((3, 4))
    x = xp.asarray(a).T[::-1]
    exported = np.from_dlpack(x)
    np.testing.assert_array_equal(exported, a.T[::-1], strict=True)
    assert not exported.flags.writeable
    assert np.from_dlpack(x, device="cpu", copy=True).flags.writeable
    assert x.__dlpack_device__()[0] == (1 if DEVICE.is_host else 4)
    for keywords in ({"copy": False}, {"dl_device": (2, 0)}):
        with pytest.raises(BufferError):
            x.__dlpack__(**keywords)


def test_dlpack_import():
    x = xp.arange(3)
    assert xp.shares_memory(xp.from_dlpack(x, copy=False), x)
    assert not xp.shares_memory(xp.from_dlpack(x, copy=True), x)
    assert xp.from_dlpack(x, device="host").device.kind == "host"
    with pytest.raises(BufferError):
        xp.from_dlpack(np.arange(3), copy=False)
    with pytest.raises(AttributeError):
        xp.from_dlpack([1])

    class OnAnotherGpu:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device=None, **keywords):
            assert dl_device == (1, 0)
            return np.arange(3).__dlpack__(**keywords)

    same(xp.from_dlpack(OnAnotherGpu()), np.arange(3))


@pytest.mark.parametrize("module", [xp, np], ids=lambda module: module.__name__)
def test_files(module, tmp_path):
    a = random((3, 4))
    x = xp.asarray(a)
    module.save(tmp_path / "one", x.T)
    same(xp.load(tmp_path / "one.npy"), a.T)
    for save in (module.savez, module.savez_compressed):
        save(tmp_path / "many", x, named=x[0])
        with xp.load(tmp_path / "many.npz") as archive:
            assert sorted(archive) == ["arr_0", "named"]
            same(archive["arr_0"], a)
            same(dict(archive)["named"], a[0])
    module.savetxt(tmp_path / "text", x, delimiter=",")
    same(xp.loadtxt(tmp_path / "text", "float32", delimiter=","), a)
    x.tofile(tmp_path / "raw")
    assert (tmp_path / "raw").read_bytes() == a.tobytes()


@pytest.mark.parametrize("take", [xp.asarray, xp.from_dlpack])
def test_an_array_that_allows_only_an_explicit_copy(take):
    data = np.arange(6, dtype=np.int32).reshape(2, 3).T

    class OnAnotherDevice:
        def __array__(self, dtype=None, copy=None):
            raise TypeError("no implicit copy")

        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, dl_device, **keywords):
            assert dl_device == (1, 0)
            return data.__dlpack__(**keywords)

    same(take(OnAnotherDevice()), data)


@pytest.mark.parametrize("library", ["cupy", "jax.numpy"])
def test_other_libraries(library):
    other, data = pytest.importorskip(library), np.arange(6, dtype=np.float32).reshape(2, 3)
    for take in (xp.asarray, xp.from_dlpack):
        same(take(other.asarray(data).T[::2]), data.T[::2])


def test_functions_that_the_first_release_pickled_are_found():
    assert pickle.loads(b"cclarray.linalg._solvers\npinv\n.") is xp.linalg.pinv
