"""Devices that lack float64, get roundings wrong, or have low limits."""

import warnings

import numpy as np
import pytest
from support import DEVICE, close, needs_opencl, random, same, spare_device

import clarray as xp
from clarray._runtime import memory, probe
from clarray._runtime.programs import Program, divides_exactly

pytestmark = needs_opencl


@pytest.fixture(scope="module")
def no_fp64():
    with spare_device(fp64=False, fp16=False) as device:
        yield device


def mandelbrot(module, **device):
    x, y = module.linspace(-2, 1, 1000, **device), module.linspace(-1.5, 1.5, 1000, **device)
    c = x + 1j * y[:, None]
    z, counts = module.zeros_like(c), module.zeros(c.shape, np.int32, **device)
    for _ in range(12):
        inside = abs(z) <= 2
        z = module.where(inside, z * z + c, z)
        counts += inside
    return z, counts


def test_a_float64_mandelbrot_equals_numpys_with_one_warning():
    with (
        spare_device(fp64=False) as device,
        xp.options(fallback="allow"),
        warnings.catch_warnings(record=True) as caught,
    ):
        warnings.simplefilter("always")
        for result, expected in zip(mandelbrot(xp, device=device), mandelbrot(np)):
            same(result, expected)
    assert ["has no float64" in str(warning.message) for warning in caught] == [True]


@pytest.mark.filterwarnings("ignore::clarray.FallbackWarning")
def test_float64_lives_on_the_host_and_keeps_its_views(no_fp64):
    def edit(x, single):
        view, bits = x[1:, ::2].T, x.view(np.int64)
        earlier = bits + 0
        view += 1
        x[0] = single * x[1]
        x[x > 1.5] = 0
        bits[2] ^= 1
        single[:] = x[3]
        return view, earlier, single + 1, x[[3, 1]], np.sort(x), np.concatenate([*x, *x])

    host, single = random((5, 6), "float64"), random(6)
    before = memory.bytes_in_use(no_fp64)
    with xp.options(fallback="allow"):
        with xp.profile() as p:
            x = xp.asarray(host, device=no_fp64)
            x[1:] += (x * 2)[:-1]
            host[1:] += (host * 2)[:-1]
        assert (p.transfers, p.launches, memory.bytes_in_use(no_fp64)) == (0, 0, before)
        for result, expected in zip(
            edit(x, xp.asarray(single, device=no_fp64)), edit(host, single)
        ):
            assert result.device is no_fp64
            same(result, expected)


NARROW_WORK = {
    "scalars": lambda x: (x * 0.1 + 2) / 3 - x**2 + np.where(x > 0.5, 1e-3, x) + x.clip(0.1, 0.7),
    "mean": lambda x: x.mean() + np.nanmean(x, 0) + np.average(x, 0, abs(x)),
    "var": lambda x: x.var(ddof=1) + x.std(0) + np.nanstd(x, 0),
    "median": lambda x: np.median(x, 0) + np.nanmedian(x, 0),
    "quantile": lambda x: np.quantile(x, 0.3, 0) + np.percentile(x, 75.0),
    "nanquantile": lambda x: np.nanquantile(np.where(x > 1, np.nan, x), 0.3, 0),
    "norm": lambda x: np.linalg.norm(x) + np.linalg.norm(x, 3, 0),
    "arange": lambda x: np.arange(0.5, 3, 0.01, dtype=x.dtype, like=x),
    "others": lambda x: np.gradient(x.round(1), 0.1, axis=0) + np.trapezoid(x, dx=0.1, axis=0),
}


@pytest.mark.parametrize("name", NARROW_WORK)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_narrow_floats_stay_on_the_device(no_fp64, name, dtype):
    host = random((11, 7), dtype)
    with xp.options(fallback="raise"):
        close(NARROW_WORK[name](xp.asarray(host, device=no_fp64)), NARROW_WORK[name](host))


@pytest.mark.gpu_kernels
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_linspace_has_numpys_bits_without_float64(no_fp64, dtype):
    cases = [(-1, 1, 21), (0, 1, 1001), (-0.7, 0.7, 99), (5, -1e-3, 7), (0, 7e4, 50), (1, 2, 2)]
    cases += [(1e-8, 1e-4, 300), (1e30, 1e40, 9), (2048, 2058, 11), (-np.pi, np.pi, 3001)]
    for *ends, count in cases:
        for endpoint in (True, False):
            with xp.options(fallback="raise"):
                result = xp.linspace(*ends, count, endpoint, dtype=dtype, device=no_fp64)
            same(result, np.linspace(*ends, count, endpoint, dtype=dtype))


def test_the_probe_notices_wrong_arithmetic(monkeypatch):
    sound = probe.measure(DEVICE.context)
    text = probe.kernel_text("device/probe.cl")
    for old, new, changed in [
        ("half4_rte", "half4_rtz", {"halves": False}),
        ("a[i] / b[i]", "a[i] * (1 / b[i])", {"division": False}),
        ("0x1p-35f", "0.0f", {"subnormals": False}),
    ]:
        monkeypatch.setattr(probe, "kernel_text", {"device/probe.cl": text.replace(old, new)}.get)
        assert probe.measure(DEVICE.context) == sound._replace(**changed)


def test_the_verdict_is_kept_on_disk(monkeypatch, tmp_path):
    monkeypatch.setenv("CLARRAY_CACHE_DIR", str(tmp_path))
    for measure in (lambda context: probe.Verdict(False, True, False), None):
        monkeypatch.setattr(probe, "measure", measure)
        with spare_device(ptx=False) as device:
            assert probe.verdict(device.context) == (False, True, False)


@pytest.mark.parametrize("style", ["cpu", "gpu"] if DEVICE.kind == "cpu" else ["gpu"])
def test_software_paths_are_exact(style):
    every = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    floats = np.concatenate([probe.hard_halves(3 << 15)[0], np.float32([np.inf, np.nan, 1e9, 0])])
    a, b = random(5000), random(5000, seed=1)
    left, right = (np.rint(9 * random(shape, "float16")) for shape in ((70, 90), (90, 50)))
    with spare_device(style=style, ptx=False) as device:
        device.context.verdict = probe.Verdict(halves=False, division=False, subnormals=True)
        assert not divides_exactly(device)

        def on(x):
            return xp.asarray(x, device=device)

        same(on(every).astype(np.float32), every.astype(np.float32))
        same(on(floats).astype(np.float16), floats.astype(np.float16))
        same(xp.sqrt(abs(on(a))) / on(b), np.sqrt(abs(a)) / b)
        same(on(left) @ on(right), left @ right)


def test_lowered_limits_are_enforced():
    source = "kernel void run(global int *x) {}"
    with spare_device(has_lowered_limits=True, max_group_size=2) as device:
        kernel = Program(device, source, "test")["run"]
        with pytest.raises(RuntimeError, match="4 work-items, and the limit is 2"):
            kernel.launch((4,), (4,), None)


@pytest.mark.gpu_kernels
def test_a_neighbourhood_sum_over_blocks_of_prime_sizes():
    def window_sum(module, blocks):
        x = module.concatenate(blocks)
        rows, columns = x.shape[0] - 4, x.shape[1] - 4
        return sum(x[i : i + rows, j : j + columns] for i in range(5) for j in range(5))

    blocks = [np.rint(99 * random((rows, 37), seed=rows)) for rows in (7, 13, 11)]
    for _ in range(2):  # the second time, it is fused
        same(window_sum(xp, [xp.asarray(x) for x in blocks]), window_sum(np, blocks))
