"""The module as editors, type checkers and other libraries see it."""

import inspect

import array_api_compat
import numpy as np
import pytest
from support import DEVICE, run, same

import clarray as xp


@pytest.mark.parametrize(
    "module", [xp, xp.linalg, xp.fft, xp.special], ids=lambda module: module.__name__
)
def test_all_lists_just_the_public_names(module):
    public = {name for name in vars(module) if not name.startswith("_")}
    public -= {"dask", "torch"}  # modules that appear once somebody imports them
    assert set(module.__all__) - {"__array_namespace_info__"} == public
    for value in (getattr(module, name) for name in public):
        if inspect.isfunction(value):
            assert value.__doc__ and inspect.signature(value), value


def test_importing_loads_no_optional_package_and_no_driver():
    code = """import sys
from clarray._runtime import context, device
optional = {"cupy", "jax", "ml_dtypes", "pyopencl.array", "scipy", "torch", "transformers"}
print(optional & set(sys.modules), device.opened, context.Fork.drivers_loaded)"""
    assert run(code) == "set() [] False\n"


def test_array_api_compat():
    x = xp.arange(3)
    assert array_api_compat.array_namespace(x, 1.0, None) is xp
    assert array_api_compat.device(x) is DEVICE
    moved = array_api_compat.to_device(x, xp.devices()[-1])
    assert moved.device.kind == "host"
    same(array_api_compat.to_device(moved, DEVICE), np.arange(3))


def test_inspection():
    info = xp.__array_namespace_info__()
    assert info.default_device() is DEVICE and DEVICE in info.devices()
    assert info.default_dtypes()["real floating"] == xp.ones(1).dtype
    assert list(info.dtypes(kind=("bool", "real floating"))) == ["bool", "float32", "float64"]
    assert xp.ones((1,) * info.capabilities()["max dimensions"]).size == 1
    with pytest.raises(ValueError, match="no device matches"):
        info.dtypes(device="abacus")


def test_limits_take_arrays_and_give_python_numbers():
    limits = xp.finfo(xp.ones(2, dtype=xp.complex64))
    assert (type(limits.eps), limits.eps, limits.dtype) == (float, 2.0**-23, np.float32)
    assert xp.iinfo(xp.ones(2, dtype=xp.int8)).min == -128


def test_bfloat16_is_a_real_floating_dtype():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    assert xp.finfo(bfloat16).eps == 2.0**-7
    assert xp.isdtype(bfloat16, "real floating") and not xp.isdtype(bfloat16, xp.float16)


def test_questions_about_shapes_and_dtypes_move_nothing():
    x = xp.ones((3, 3), dtype=xp.float32) * 2
    with xp.profile() as profile:
        for function in (np.shape, np.ndim, np.size, np.iscomplexobj, np.isrealobj, np.result_type):
            assert function(x) == function(np.ones((3, 3), np.float32))
        assert np.common_type(x) is np.float32 and np.min_scalar_type(x) == np.float32
        assert np.can_cast(x, np.float64) and np.shares_memory(x, x.T)
        assert not np.may_share_memory(x[0], x[1]) and np.empty_like(x).shape == (3, 3)
    assert not profile.events
