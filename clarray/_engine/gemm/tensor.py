"""What the rungs for NVIDIA's tensor cores share: choosing a tile, and checking themselves."""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from ..._runtime import cache
from ..._runtime.device import Device
from ..._runtime.memory import allocate, download, upload
from ..._runtime.programs import BuildError, Macros
from ..._runtime.resources import kernel_text
from ..dtypes import FLOAT32
from ..layout import layout
from ..rounding import ceil_div
from .elements import sum_size
from .grid import Geometry, Plan, Tiling, geometry, tiling
from .tiled import is_tiny

# Tensor cores truncate as they add, so the error of 16-bit products grows in proportion to depth.
# Parts this long keep it below half of float16's own rounding.
_DEEPEST_PART = 1 << 16
_BYTES_PER_NS = 20  # of memory traffic, for each compute unit
_COMBINE_NS = 8000  # the fixed cost of the launch that adds the parts of a split product
_TRIFLE_NS = 3000  # less than a launch's Python takes, and so not worth compiling another kernel


class Option(NamedTuple):
    """One configuration of a kernel, and what it was measured to cost."""

    tile_m: int
    tile_n: int
    step: int
    macros: Mapping[str, Any]
    step_ns: int  # for one step along K
    tile_ns: int  # for starting a tile and storing it
    per_unit: int = 1  # tiles that one compute unit works on at a time
    is_usual: bool = False  # such a tile is taken if it is nearly the quickest


Maker = Callable[[Geometry, Option, Tiling], Plan]

_verdicts: dict[str, bool] = {}


def is_small(shape: Geometry) -> bool:
    """Return whether the portable kernels, with their smaller tiles, are faster."""
    m, n, k = shape.sizes
    if shape.dtype == np.float32:
        return max(m, n) <= 40 or k < 16
    return max(m, n) <= 16 or is_tiny(shape)


def cheapest(shape: Geometry, options: Iterable[Option]) -> tuple[Option, Tiling]:
    """Return the option and the split of K with the shortest estimated time."""
    units, (m, n, k) = shape.device.compute_units, shape.sizes
    results = math.prod(shape.batch) * m * n
    fewest = ceil_div(k, _DEEPEST_PART) if shape.dtype.itemsize == 2 else 1
    choices: list[tuple[float, int, Option, Tiling]] = []
    for option in options:
        tiles, at_once = shape.tiles(option.tile_m, option.tile_n), units * option.per_unit
        for splits in {1, 2, 3, *(waves * at_once // tiles for waves in (1, 2, 3))}:
            tile = tiling(shape, option.tile_m, option.tile_n, option.step, max(fewest, splits))
            each = tile.depth // tile.step * option.step_ns + option.tile_ns
            time = max(1, ceil_div(tiles * tile.splits, units) / option.per_unit) * each
            if tile.splits > 1:
                traffic = 2 * results * tile.splits * sum_size(shape.dtype)
                time += _COMBINE_NS + traffic // (units * _BYTES_PER_NS)
            choices.append((time - option.is_usual * _TRIFLE_NS, len(choices), option, tile))
    return min(choices)[2:]


def strip_macros(shape: Geometry, tile: Tiling) -> Macros:
    """Return the macros that `ptx.h` needs."""
    return shape.macros(tile) | {"C_PAIRED": shape.b.outer % 2 == shape.c_offset % 2 == 0}


def sample(device: Device, dtype: np.dtype, macros: Macros) -> Geometry:
    """Return a ragged product, deep enough to go round a ring, that suits a kernel's macros."""
    m, n, k = 264, 136, 584
    a = layout(dtype, (m, k), None if macros.get("A_ALONG_K") else (1, m))
    b = layout(dtype, (k, n), (1, k) if macros.get("B_ALONG_K") else None)
    c = layout(FLOAT32 if macros.get("WIDE_RESULT") else dtype, (m, n))
    return geometry(device, a, b, c, 0, 0, 0)


def passes_check(shape: Geometry, path: str, option: Option, macros: Macros, make: Maker) -> bool:
    """Return whether an option's kernel gets a known product right. A pass is remembered on disk.

    These kernels rest on what NVIDIA's driver does, not on what it promises. The variant that is
    tried is the first that is wanted, so that the check compiles nothing of its own.
    """
    device, dtype = shape.device, shape.dtype
    key = "\0".join(map(str, ("check", device, device.driver, dtype, option, kernel_text(path))))
    if key not in _verdicts and cache.load(key) is None:
        _verdicts[key] = _multiplies_exactly(sample(device, dtype, macros), option, macros, make)
        if _verdicts[key]:
            cache.save(key, b"passed")
    return _verdicts.setdefault(key, True)


def _multiplies_exactly(shape: Geometry, option: Option, macros: Macros, make: Maker) -> bool:
    device, (m, n, k) = shape.device, shape.sizes
    a = (np.arange(m * k, dtype=np.int32).reshape(m, k) % 61 % 3 - 1).astype(np.float32)
    b = (np.arange(k * n, dtype=np.int32).reshape(k, n) % 59 % 3 - 1).astype(np.float32)
    got = np.full((m, n), np.nan, shape.result_dtype)
    operands = a if shape.a.along_k else a.T, b.T if shape.b.along_k else b
    places: list[Any] = []
    for host in (*(x.astype(shape.dtype, "C") for x in operands), got):
        places += allocate(device, host.nbytes), 0
        upload(device, places[-2], 0, host)
    tile = tiling(shape, option.tile_m, option.tile_n, option.step, 1)
    try:
        make(shape, option._replace(macros=macros), tile).launch(*places)
        download(device, places[-2], 0, got)
    except (BuildError, cl.Error):
        return False
    return np.array_equal(got, (a @ b).astype(got.dtype))


def warn_of_failure(device: Device, dtype: np.dtype, rung: str) -> None:
    warnings.warn(
        f"the {rung} kernel for {dtype} products failed its self-check on {device} with driver "
        f"{device.driver}, so a slower one is used. CLARRAY_DISABLE={rung} skips the check",
        RuntimeWarning,
        stacklevel=2,
    )
