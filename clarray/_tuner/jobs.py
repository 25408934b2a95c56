"""What there is to tune on a device: one job for each kernel and dtype."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from .._engine import elementwise, schedule
from .._engine.gemm import cpu, hopper, mma, streamed, thin, tiled
from .._engine.gemm.elements import sum_size
from .._engine.linalg import substitute
from .._runtime.device import Device
from .._runtime.parameters import FAMILIES, Values, validate
from .cases import Axpy, Case, Product, Solve, Sums, Transpose

Shapes = Sequence[tuple[int, ...]]

# Pairs of parameters that also move together, because neither may pay alone.
_LINKED = {
    "gemm_tiled": [("TILE_M", "WORK_M"), ("TILE_N", "WORK_N"), ("TILE_K", "WORK_M")],
    "gemm_thin": [("ITEMS", "ALONG")],
    "gemm_hopper": [("STAGES", "PATCHES")],
    "gemm_packed": [("ROWS", "VECTORS")],
    "transpose": [("TILE_ROWS", "TILE_CHUNKS")],
}
# Where the search takes larger steps than a file may.
_STEPS = {
    ("gemm_hopper", "PATCHES"): (2, 4),
    ("gemm_packed", "ROWS"): (4, 6, 8, 12),
    ("gemm_packed", "BLOCK_BYTES"): tuple(kb << 10 for kb in (96, 192, 256, 384, 512, 768, 1024)),
}


@dataclass(eq=False)
class Job:
    """A variant of a kernel family, and the cases to time it on, the largest last.

    Only the parameters in `defaults` are searched.
    """

    family: str
    variant: str
    defaults: Values
    cases: Sequence[Case]
    weight: int = 1  # its share of the time
    portable: bool = False  # whether to hide PTX, which would send the cases to other kernels

    def __str__(self) -> str:
        return f"{self.family} {self.variant}"

    def neighbours(self, device: Device, values: Values) -> list[Values]:
        """Return the sound parameters that lie one step from these."""

        def steps(name: str) -> list[int]:
            options = _STEPS.get((self.family, name), FAMILIES[self.family].allowed[name])
            above = [n for n in options if n > values[name]]
            below = [n for n in options if n < values[name]]
            return above[:1] + below[-1:]

        found = []
        singles = [(name,) for name in self.defaults]
        for names in [*singles, *_LINKED.get(self.family, ())]:
            for moved in itertools.product(*map(steps, names)):
                candidate = values | dict(zip(names, moved))
                with suppress(ValueError):
                    validate(device, self.family, self.variant, candidate)
                    found.append(candidate)
        return found

    def rungs(self, device: Device) -> list[Case]:
        """Return the cases, with smaller ones before them: each kind starts ragged and brief."""
        growth = []
        for case in {case.kind: case for case in self.cases}.values():
            while case.work > device.compute_units << (23 if case.flops else 15):
                growth.append(case)
                case = case.smaller()
            # A product keeps its alignment, and so its kernel. A winner also gets odd sizes.
            growth.append(case.ragged(8 if case.flops else 3))
        extra = dict.fromkeys(case for case in growth if case not in self.cases)
        return sorted([*extra, *self.cases], key=lambda case: case.work)


def _is_large(device: Device) -> bool:
    return device.kind == "gpu" and device.compute_units >= 64 and device.memory >= 8e9


def _matrix(device: Device, dtype: str, shapes: Shapes) -> Shapes:
    """Return the user's shapes, or one that overflows the caches and one of a sixteenth of that."""
    nbytes = min(256 << 20 if _is_large(device) else 64 << 20, device.memory // 16)
    size = nbytes // np.dtype(dtype).itemsize
    rows = 1 << math.isqrt(size).bit_length() - 1
    return shapes or [(rows // 4, size // rows // 4), (rows, size // rows)]


def _default_tile(device: Device, dtype: str) -> Values:
    """Return the default of `gemm_tiled`, halved until it fits the device, as products do."""
    tile = dict(tiled.DEFAULTS[sum_size(np.dtype(dtype))])
    while tile["TILE_M"] > 16:
        with suppress(ValueError):
            validate(device, "gemm_tiled", dtype, tile)
            break
        tile["TILE_M" if tile["TILE_M"] > tile["TILE_N"] else "TILE_N"] //= 2
    return tile


def _gemm(device: Device, dtype: str, shapes: Shapes) -> Iterator[Job]:
    side = 4096 if _is_large(device) else 2048 if device.kind == "gpu" else 1024
    if device.kind == "cpu" and ("complex" in dtype or device.style == "gpu"):
        side //= 2
    cases = [Product(dtype, sizes) for sizes in shapes or [(side, side, side)]]
    if device.style == "cpu":
        if not shapes:
            cases.insert(0, Product(dtype, (side // 2 + 5, side + 91, side // 3), transposed=True))
        default = cpu.default_processor(device)
        # DEPTH_BYTES bounds the rounding error, so it is not searched.
        values = {"ROWS": default.rows, "VECTORS": default.vectors}
        yield Job("gemm_packed", dtype, values | {"BLOCK_BYTES": default.block_bytes}, cases, 3)
        return
    size = np.dtype(dtype).itemsize
    yield Job("gemm_tiled", dtype, _default_tile(device, dtype), cases, 4, True)
    if dtype == "float16" and hopper.is_offered(device):
        family, option = "gemm_hopper", hopper.OPTIONS[size][0]
    elif mma.is_offered(device, np.dtype(dtype)):
        family, option = "gemm_mma", mma.OPTIONS[size][0]
    else:
        return
    values = {name: option.macros[name] for name in FAMILIES[family].allowed}
    yield Job(family, f"{dtype} {option.tile_m}x{option.tile_n}", values, cases)


def _gemv(device: Device, dtype: str, shapes: Shapes) -> Iterator[Job]:
    shapes = _matrix(device, dtype, shapes)
    rows = [Product(dtype, (m, 1, n)) for m, n in shapes]
    columns = [Product(dtype, (1, n, m)) for m, n in shapes]
    if device.style == "gpu":
        yield Job("gemm_thin", f"{dtype} rows", thin.DEFAULTS[True], rows)
        yield Job("gemm_thin", f"{dtype} columns", thin.DEFAULTS[False], columns)
    elif "complex" not in dtype:  # those are fused sums
        yield Job("gemm_streamed", dtype, streamed.DEFAULTS, columns + rows)


def _elementwise(device: Device, dtype: str, shapes: Shapes) -> Iterator[Job]:
    cases = [Axpy(dtype, sizes) for sizes in _matrix(device, dtype, shapes)]
    yield Job("elementwise", dtype, elementwise.defaults(device), cases)


def _reduction(device: Device, dtype: str, shapes: Shapes) -> Iterator[Job]:
    cases: list[Case] = []
    for m, n in shapes or _matrix(device, dtype, shapes)[-1:]:
        cases += [Sums(dtype, (m, n)), Sums(dtype, (n, m), True), Product(dtype, (1, 1, m * n))]
    yield Job("reduction", dtype, schedule.defaults(device), cases)


def _transpose(device: Device, dtype: str, shapes: Shapes) -> Iterator[Job]:
    cases = [Transpose(dtype, sizes) for sizes in _matrix(device, dtype, shapes)]
    if not shapes:  # odd sizes, which caches and vectors treat differently
        cases[0] = Transpose(dtype, tuple(5 * n // 2 + 1 for n in cases[0].sizes))
    yield Job("transpose", dtype, elementwise.TILES[device.style], cases)


def _trsm(device: Device, dtype: str, shapes: Shapes) -> Iterator[Job]:
    if dtype != "float16":  # which is solved in float32
        cases = [Solve(dtype, sizes) for sizes in shapes or [(512, 1), (512, 512)]]
        yield Job("triangular", dtype, substitute.defaults(device), cases)


MAKERS = {
    "gemm": _gemm,
    "gemv": _gemv,
    "elementwise": _elementwise,
    "reduction": _reduction,
    "transpose": _transpose,
    "trsm": _trsm,
}


def jobs(device: Device, wanted: Mapping[str, Shapes], dtypes: Sequence[str]) -> list[Job]:
    """Return the jobs for some of `MAKERS`. One that is given no shapes chooses its own."""
    usable = [t for t in dtypes if device.fp64 or t not in ("float64", "complex128")]
    found = [
        job
        for name, shapes in wanted.items()
        for dtype in usable
        for job in MAKERS[name](device, dtype, shapes)
    ]
    for job in found:
        job.cases = sorted(dict.fromkeys(job.cases), key=lambda case: case.work)
    return found
