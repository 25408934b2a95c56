"""What the rungs for NVIDIA's tensor cores share: choosing a tile, and checking themselves."""

import math
import warnings
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from ..._runtime import cache
from ..._runtime.device import Device
from ..._runtime.memory import allocate, download, upload
from ..._runtime.programs import BuildError
from ..._runtime.resources import kernel_text
from ..layout import Strided, layout
from ..rounding import ceil_div
from .elements import sum_size
from .grid import Geometry, Plan, Tiling, geometry, signature, tiling
from .problem import Problem
from .tiled import is_tiny

# Tensor cores truncate as they add, so the error of 16-bit products grows in proportion to depth.
# Parts this long keep it below half of float16's own rounding.
_DEEPEST_PART = 1 << 16
_BYTES_PER_NS = 20  # of memory traffic, for each compute unit
_COMBINE_NS = 8000  # the fixed cost of the launch that adds the parts of a split product


class Option(NamedTuple):
    """One configuration of a kernel, and what it was measured to cost."""

    tile_m: int
    tile_n: int
    step: int
    macros: dict[str, int]
    step_ns: int  # for one step along K
    tile_ns: int  # for starting a tile and storing it
    per_unit: int = 1  # tiles that one compute unit works on at a time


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
            choices.append((time, len(choices), option, tile))
    return min(choices)[2:]


def passes_check(
    device: Device, dtype: np.dtype, path: str, option: Option, make: Callable[..., Plan]
) -> bool:
    """Return whether a kernel gets a known product right. A pass is remembered on disk.

    These kernels rest on what NVIDIA's driver does, not on what it promises.
    """
    key = "\0".join(map(str, ("check", device, device.driver, dtype, option, kernel_text(path))))
    if cache.load(key) is not None:
        return True
    try:
        if not _multiplies_exactly(device, dtype, option, make):
            return False
    except (BuildError, cl.Error):
        return False
    cache.save(key, b"passed")
    return True


def _multiplies_exactly(
    device: Device, dtype: np.dtype, option: Option, make: Callable[..., Plan]
) -> bool:
    """Try a ragged product of small integers, deep enough to go round the ring."""
    m, n, k = 264, 136, 584
    a = np.arange(m * k).reshape(m, k) % 61 % 3 - 1
    b = np.arange(k * n).reshape(k, n) % 59 % 3 - 1
    got = np.full((m, n), np.nan, dtype)
    arrays = []
    for host in (a.astype(dtype), b.astype(dtype), got):
        arrays.append(Strided(allocate(device, host.nbytes), 0, layout(dtype, host.shape)))
        upload(device, arrays[-1].buffer, 0, host)
    problem = Problem(device, *arrays)
    shape = geometry(*signature(problem))
    tile = tiling(shape, option.tile_m, option.tile_n, option.step, 1)
    make(shape, option, tile).launch(*problem.places)
    download(device, problem.c.buffer, 0, got)
    return np.array_equal(got, (a @ b).astype(dtype))


def warn_of_failure(device: Device, dtype: np.dtype, rung: str) -> None:
    warnings.warn(
        f"the {rung} kernel for {dtype} products failed its self-check on {device} with driver "
        f"{device.driver}, so a slower one is used. CLARRAY_DISABLE={rung} skips the check",
        RuntimeWarning,
        stacklevel=2,
    )
