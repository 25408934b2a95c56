"""The rungs for NVIDIA cards. Each test is skipped on devices that lack its rung."""

from unittest.mock import Mock

import numpy as np
import pytest
from gemm_support import (
    TRANSPOSITIONS,
    check,
    dtype_named,
    multiply,
    on_ladder,
    operands,
    random,
    runner,
)

from clarray._engine.gemm import grid, hopper, mma, repack, tensor
from clarray._runtime.discovery import default_device
from clarray._runtime.profiling import profile

pytestmark = pytest.mark.skipif(not default_device().ptx, reason="needs an NVIDIA card")

RUNGS = {"hopper": hopper, "mma": mma}
KERNELS = [
    ("hopper", "float16"),
    ("hopper", "bfloat16"),
    ("hopper", "float32"),
    ("mma", "float16"),
    ("mma", "bfloat16"),
    ("mma", "float64"),
]
OPTIONS = [
    *(("hopper", "float16", option) for option in hopper.OPTIONS[2]),
    *(("hopper", "float32", option) for option in hopper.OPTIONS[4] + hopper.OPTIONS_AHEAD),
    *(("mma", "float16", option) for option in mma.OPTIONS[2]),
    *(("mma", "float64", option) for option in mma.OPTIONS[8]),
]


def forced(rung, name, option=None, splits=1):
    """Return a `run` that uses one configuration of a rung, whatever the shape, and the dtype."""
    module, dtype, device = RUNGS[rung], dtype_named(name), default_device()
    has_rung = device.sm == 90 and "wgmma" not in device.disabled
    if rung == "mma":
        has_rung = device.sm >= 80 and "mma" not in device.disabled
        has_rung &= name != "float64" or device.sm in (80, 90, 100)
    if not has_rung:
        pytest.skip(f"needs the {rung} rung")
    option = option or module.OPTIONS[dtype.itemsize][-1]

    def plan(shape):
        tile = grid.tiling(shape, option.tile_m, option.tile_n, option.step, splits)
        return module.make_plan(shape, option, tile)

    return runner(plan), dtype


@pytest.mark.parametrize("order", TRANSPOSITIONS)
@pytest.mark.parametrize(("rung", "name", "option"), OPTIONS)
def test_every_tile_on_ragged_batches(rung, name, option, order):
    run, dtype = forced(rung, name, option)
    check(run, *operands(296, 328, 200, dtype, order, batch=(47,)))


@pytest.mark.parametrize(("rung", "name"), KERNELS)
def test_odd_sizes_inside_aligned_arrays(rung, name):
    run, dtype = forced(rung, name)
    a, b = operands(136, 144, 208, dtype)
    for surrounding in (a[131:], a[:, 195:], b[195:], b[:, 133:]):
        surrounding[...] = np.nan
    check(run, a[8:131, 8:195], b[8:195, :133], c_offset=1)
    check(run, a[8:131, 8:195], b[8:195, :130])


@pytest.mark.parametrize(("rung", "name"), KERNELS)
def test_strided_and_broadcast_batches(rung, name):
    run, dtype = forced(rung, name)
    q, k, _ = random((3, 2, 72, 3, 4, 32), dtype).transpose(3, 0, 1, 4, 2, 5)
    check(run, q, k.mT)
    check(run, q[:, :1], k[:1, :, :1].mT)


@pytest.mark.parametrize(("rung", "name"), KERNELS)
def test_split_k_repeats_bit_for_bit(rung, name):
    run, dtype = forced(rung, name, splits=7)
    a, b = operands(40, 72, 5000, dtype, batch=(2,))
    check(run, a, b, c_offset=3)
    np.testing.assert_array_equal(multiply(run, a, b), multiply(run, a, b))


def test_float64_with_the_instruction_of_older_cards():
    option = mma.OPTIONS[8][0]
    run, dtype = forced("mma", "float64", option._replace(macros=option.macros | {"SM": 80}))
    check(run, *operands(150, 140, 70, dtype))


@pytest.mark.parametrize("name", ["float16", "float64"])
def test_shortest_ring_for_cards_with_little_local_memory(name):
    option = mma.OPTIONS[np.dtype(name).itemsize][1]
    run, dtype = forced("mma", name, option._replace(macros=option.macros | {"STAGES": 2}))
    check(run, *operands(152, 136, 328, dtype))


@pytest.mark.parametrize("rung", RUNGS)
def test_float32_result_of_float16_operands(rung):
    run, dtype = forced(rung, "float16")
    check(run, *operands(100, 72, 136, dtype), np.float32)


@pytest.mark.parametrize(("rung", "name"), [("hopper", "float32"), ("mma", "float64")])
def test_any_strides(rung, name):
    run, dtype = forced(rung, name)
    check(run, random((201, 303), dtype)[::-2, 1::3], random((150, 101), dtype, 1).T[:, ::-1])


@pytest.mark.parametrize(("rung", "name"), KERNELS)
def test_launches_can_be_cut(rung, name, monkeypatch):
    run, dtype = forced(rung, name)
    monkeypatch.setattr(grid.Geometry, "launch_work", lambda self: 1 << 19)
    with profile() as p:
        check(run, *operands(1000, 1000, 200, dtype))
    assert p.launches > 2


@pytest.mark.parametrize("order", TRANSPOSITIONS)
@pytest.mark.parametrize("name", ["float16", "complex64", "complex128"])
def test_restated_products(name, order):
    forced(
        *{"float16": ("mma", name), "complex64": ("hopper", "float32")}.get(
            name, ("mma", "float64")
        )
    )
    a, b = operands(301, 203, 155, name, order, batch=(2, 3))

    check(runner(repack.plan), a[::-1, :, 1:], b[:, :1], c_offset=1)


def test_much_used_lines_are_copied_onto_cache_lines():
    forced("mma", "float16")
    check(runner(repack.plan), *operands(4100, 1032, 1024, np.float16))


def test_float32_without_scratch_memory(monkeypatch):
    forced("hopper", "float32")
    monkeypatch.setattr(grid, "allocate", Mock(side_effect=MemoryError))
    with profile() as p:
        check(on_ladder, *operands(1024, 1024, 2048, np.float32))
    assert [event.name for event in p.events if event.kind == "launch"][-1] == "gemm/tiled"


@pytest.fixture
def unchecked(monkeypatch):
    load = tensor.cache.load
    monkeypatch.setattr(tensor.cache, "load", lambda k: None if k.startswith("check") else load(k))
    monkeypatch.setattr(tensor, "_verdicts", {})


@pytest.mark.parametrize("order", TRANSPOSITIONS)
@pytest.mark.parametrize(("rung", "name"), KERNELS)
def test_the_self_check_tries_the_kernel_that_is_wanted(rung, name, order, unchecked):
    dtype = forced(rung, name)[1]
    with profile() as p:
        check(runner(RUNGS[rung].plan), *operands(72, 88, 6000, dtype, order))
    tried, used = (e.source for e in p.events if e.source and "combine" not in e.name)
    assert tried == used


def test_failed_self_check_steps_down(monkeypatch, unchecked):
    forced("hopper", "float16")
    monkeypatch.setattr(hopper, "make_plan", lambda *_: Mock())
    with pytest.warns(RuntimeWarning, match="failed its self-check"), profile() as p:
        check(on_ladder, *operands(136, 144, 208, np.float16))
    assert {event.name for event in p.events if event.kind == "launch"} == {"gemm/mma"}


class TestSplitFloat32:
    """Splitting into bfloat16 pieces must give a true float32 product."""

    @pytest.fixture(params=["", "A", "B", "AB"])
    def run(self, request):
        """The largest tile, with these operands split ahead of the product."""
        option = hopper.OPTIONS[4][0]
        ahead = {f"{name}_AHEAD": name in request.param for name in "AB"}
        return forced("hopper", "float32", option._replace(macros=option.macros | ahead))[0]

    @pytest.mark.parametrize("order", ["nn", "tt"])
    def test_ragged_broadcast_batches(self, run, order):
        a, b = operands(171, 301, 333, np.float32, order, batch=(2, 3, 4))
        check(run, a[:, :1], b[:1, :, ::-1])

    @pytest.mark.parametrize("k", [16, 64, 512, 4096])
    @pytest.mark.parametrize("data", ["normal", "positive", "wide"])
    def test_error_is_no_worse_than_plain_arithmetic(self, run, data, k):
        a, b = operands(256, 256, k, np.float32)
        if data == "positive":
            a, b = abs(a), abs(b)
        elif data == "wide":
            rng = np.random.default_rng(2)
            a, b = (np.ldexp(x, rng.integers(-40, 40, x.shape)) for x in (a, b))
        wide_a, wide_b = a.astype(float), b.astype(float)
        plain = np.zeros((256, 256), np.float32)
        for column, row in zip(wide_a.T, wide_b):
            plain = (plain + column[:, None] * row).astype(np.float32)
        exact, scale = wide_a @ wide_b, abs(wide_a) @ abs(wide_b)
        ours, theirs = ((abs(x - exact) / scale).max() for x in (multiply(run, a, b), plain))
        assert ours <= theirs

    def test_permutations_are_exact_for_every_exponent(self, run):
        rng = np.random.default_rng(0)
        exponents = np.arange(255).repeat(128)[:, None]  # one for each tile's worth of rows
        bits = rng.integers(0, 1 << 23, (exponents.size, 128)) | exponents << 23
        a = (bits | rng.integers(0, 2, bits.shape) << 31).astype(np.uint32).view(np.float32)
        order = rng.permutation(128)
        permutation = np.eye(128, dtype=np.float32)[:, order]
        np.testing.assert_array_equal(multiply(run, a, permutation), a[:, order])
        np.testing.assert_array_equal(multiply(run, permutation.T, a.T), a.T[order])

    def test_small_integers_are_exact(self, run):
        a, b = np.random.default_rng(0).integers(-300, 300, (2, 180, 180))
        np.testing.assert_array_equal(multiply(run, a.astype("f"), b.astype("f")), a @ b)

    @pytest.mark.parametrize("order", ["nn", "tt"])
    @pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan, 3.4028235e38, 1e-45, 1e-38])
    def test_unusual_values(self, run, value, order):
        a, b = operands(200, 200, 300, np.float32, order)
        a[5], b[:, 150] = 0, 0
        a[5, 70] = b[290, 150] = value
        b[70, :8], a[:8, 290] = 0, 0
        got = multiply(run, a, b)
        with np.errstate(all="ignore"):
            want = a.astype(float) @ b.astype(float)
            np.testing.assert_array_equal(got[5], want[5].astype("f"))
            np.testing.assert_array_equal(got[:, 150], want[:, 150].astype("f"))
            allowed = 2.0**-22 * np.sqrt(300) * (abs(a) @ abs(b))
            ordinary = np.ix_(np.arange(200) != 5, np.arange(200) != 150)
            assert (abs(got - want) <= allowed)[ordinary].all()
