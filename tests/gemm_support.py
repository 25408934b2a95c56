"""Running one rung of the product ladder on NumPy operands, with their exact strides."""

from typing import NamedTuple

import numpy as np
import pytest

from clarray._engine.gemm import gpu
from clarray._engine.gemm.grid import ALIGNMENT, geometry
from clarray._engine.layout import Strided, layout
from clarray._runtime.discovery import default_device
from clarray._runtime.memory import allocate, download, upload

GUARD = 64  # elements on each side of the result that must stay untouched
TRANSPOSITIONS = ["nn", "nt", "tn", "tt"]


class Problem(NamedTuple):
    device: object
    a: Strided
    b: Strided
    c: Strided

    @property
    def places(self):
        return self.a[:2] + self.b[:2] + self.c[:2]


def signature(problem):
    """Return all that a plan may depend on."""
    device, *arrays = problem
    return device, *(x.layout for x in arrays), *(x.offset % ALIGNMENT for x in arrays)


def dtype_named(name):
    if name == "bfloat16":
        return np.dtype(pytest.importorskip("ml_dtypes").bfloat16)
    return np.dtype(name)


def random(shape, dtype, seed=0):
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.15
    if dtype.kind in "iu":
        return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    if dtype.kind == "c":
        return (rng.standard_normal(shape) + 1j * rng.standard_normal(shape)).astype(dtype)
    return rng.standard_normal(shape).astype(dtype)


def operands(m, n, k, dtype, order="nn", batch=()):
    """Return random A and B. Each letter of `order` says whether one is stored transposed."""
    shapes = (m, k), (k, n)
    return [
        random(batch + shape, dtype, seed)
        if letter == "n"
        else random(batch + shape[::-1], dtype, seed).mT
        for seed, (shape, letter) in enumerate(zip(shapes, order))
    ]


def to_device(view):
    """Upload the whole array that `view` looks into, and return the same view of it."""
    base = view
    while base.base is not None:
        base = base.base
    buffer = allocate(default_device(), base.nbytes)
    upload(default_device(), buffer, 0, base.ravel("K"))
    strides = tuple(stride // view.itemsize for stride in view.strides)
    offset = (view.ctypes.data - base.ctypes.data) // view.itemsize
    return Strided(buffer, offset, layout(view.dtype, view.shape, strides))


def runner(plan):
    """Return a `run` for a GPU rung, given its `plan`."""
    return lambda problem: plan(geometry(*signature(problem))).launch


def on_ladder(problem):
    """The `run` that takes the first GPU rung that applies."""
    return gpu.launcher(*signature(problem))


def cpu_runner(launcher):
    """Return a `run` for a CPU rung, given its `launcher`."""
    return lambda p: launcher(p.device, p.a.layout, p.b.layout, p.c.layout.dtype)


def multiply(run, a, b, dtype=None, c_offset=0):
    """Return `a @ b` from the launcher that `run` plans, which must apply and stay in bounds."""
    batch = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (np.broadcast_to(x, batch + x.shape[-2:]) for x in (a, b))
    shape, start = (*batch, a.shape[-2], b.shape[-1]), GUARD + c_offset
    c = layout(np.dtype(dtype or a.dtype), shape)
    raw = np.full((start + c.size + GUARD, c.dtype.itemsize), 0xFF, np.uint8)
    target = to_device(raw).buffer
    problem = Problem(default_device(), to_device(a), to_device(b), Strided(target, start, c))
    launch = run(problem)
    assert launch
    launch(*problem.places)
    download(default_device(), target, 0, raw)
    assert (raw[:start] == 0xFF).all() and (raw[-GUARD:] == 0xFF).all()
    return raw[start:-GUARD].view(c.dtype).reshape(shape)


def roundoff(dtype):
    return 2.0**-8 if dtype.name == "bfloat16" else float(np.finfo(dtype).eps) / 2


def check(run, a, b, dtype=None, c_offset=0):
    """Compare with NumPy: one rounding of the result, after sums that err like a random walk."""
    got = multiply(run, a, b, dtype, c_offset)
    if a.dtype.kind in "biu":
        np.testing.assert_array_equal(got, a @ b)
        return
    wide = np.result_type(np.float64, a.dtype) if a.dtype.kind == "c" else np.float64
    summing = roundoff(a.dtype if a.itemsize > 2 else np.dtype(np.float32))
    a, b = a.astype(wide), b.astype(wide)
    want = a @ b
    allowed = 4 * summing * np.sqrt(a.shape[-1]) * (abs(a) @ abs(b))
    allowed += roundoff(got.dtype) * abs(want) + (2.0**-25 if got.itemsize == 2 else 0)
    wrong = ~(abs(got.astype(wide) - want) <= allowed)
    assert not wrong.any(), f"{wrong.sum()} of {wrong.size} wrong, first at {np.argwhere(wrong)[0]}"
