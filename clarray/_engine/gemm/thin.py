"""The rung for a matrix times one or a few vectors, on any GPU."""

import math
from itertools import cycle

import numpy as np

from ..._runtime.memory import Buffer
from ..._runtime.programs import load_program
from ..._runtime.tuning import tuned
from ..layout import Layout
from ..rounding import ceil_div, power_of_two_from, power_of_two_within
from .elements import sum_size
from .grid import Geometry, Operand, Plan, tiling

# By whether the wide operand's lines run along k. ALONG is the most items that share one line.
DEFAULTS = {
    True: {"ITEMS": 128, "ALONG": 128, "GROUPS_PER_UNIT": 16},
    False: {"ITEMS": 256, "ALONG": 32, "GROUPS_PER_UNIT": 4},
}
_MOST_VECTORS = 4
_SHORTEST = 32  # a shallower product has too little to share out
_SMALL = 1 << 20  # with fewer elements than this, a product takes no longer than its launch
_SHARE = 1 << 16  # the elements that one group reads in the time that a second launch would take
_SECTOR = 32  # the fewest bytes that are worth reading from one line
_LONG = 8 << 10  # bytes in a line that a whole group can read
_LARGE = 1 << 19  # smaller matrices share one kernel, so that a growing one compiles nothing

# Successive products take their tiles forwards and backwards in turn, which changes no sum. A
# matrix that is used again, as in an iterative solver, then starts with what is still in the cache.
_DIRECTIONS = cycle([(np.int32(0),), (np.int32(1),)])


class _Plan(Plan):
    """Tells its kernel in which direction to take the tiles."""

    def launch(self, a: Buffer, a_at: int, b: Buffer, b_at: int, c: Buffer, c_at: int) -> None:
        self._extra = next(_DIRECTIONS)
        Plan.launch(self, a, a_at, b, b_at, c, c_at)


def applies(a: Layout, b: Layout) -> bool:
    """Return whether a product has the shape for this rung."""
    return _suits(math.prod(a.shape[:-2]), a.shape[-2], b.shape[-1], a.shape[-1])


def _suits(batch: int, m: int, n: int, k: int) -> bool:
    if min(m, n) == 1 and max(m, n, k) >= _SHORTEST // 2 and batch * m * n * k <= _SMALL:
        return True
    return min(m, n) <= _MOST_VECTORS and k >= _SHORTEST and max(m, n) * k >= _SHORTEST**2


def _power_of_two(at_least: int, at_most: int) -> int:
    """Return the first power of two that reaches `at_least`, or the last within `at_most`."""
    return min(power_of_two_from(at_least), power_of_two_within(at_most))


def _has_long_lines(shape: Geometry, wide: Operand, vectors: Operand) -> bool:
    """Say whether to give each line a group: memory is quickest in few, long runs."""
    is_long = wide.along_k and wide.depth * shape.dtype.itemsize >= _LONG
    return is_long and vectors.outer == 1 and shape.tiles(1, 1) >= 8 * shape.device.compute_units


def plan(shape: Geometry) -> Plan | None:
    """Return a plan, or None if this rung does not apply."""
    device, (m, n, k) = shape.device, shape.sizes
    if not _suits(math.prod(shape.batch), m, n, k):
        return None
    wide, vectors = (shape.a, shape.b) if m >= n else (shape.b, shape.a)
    variant = f"{shape.dtype} {'rows' if wide.along_k else 'columns'}"
    parameters = DEFAULTS[wide.along_k] | tuned(device, "gemm_thin", variant)
    lines, sharing = 4, k // 16
    if _has_long_lines(shape, wide, vectors):
        lines, sharing = 1, k // 8
        size = 512 if k * shape.dtype.itemsize >= 8 * _LONG else 256
        parameters = parameters | {"ITEMS": size, "ALONG": size}
    room = device.local_memory // (4 * sum_size(shape.dtype))
    items = min(parameters["ITEMS"], device.max_group_size, room)
    fewest_sharers = _power_of_two(max(8, sharing), min(items, parameters["ALONG"]))
    most_owners = items // fewest_sharers if wide.along_k else min(items, parameters["ALONG"])
    owners = _power_of_two(ceil_div(wide.outer, lines), most_owners)

    def sides(owners: int) -> tuple[int, int]:
        thin_side = _power_of_two(vectors.outer, _MOST_VECTORS)
        return (lines * owners, thin_side) if m >= n else (thin_side, lines * owners)

    # Narrower tiles occupy the device as splitting K would, but without a second launch.
    narrow = owners
    while (
        shape.tiles(*sides(narrow)) < device.compute_units
        and lines * narrow * shape.dtype.itemsize >= 2 * _SECTOR
        and narrow * k > max(4 * items, k)
    ):
        narrow //= 2
    is_brief, is_large = lines * narrow * k <= _SHARE, wide.outer * k >= _LARGE
    owners = narrow if is_brief or not is_large else owners
    # More reads in flight pay where each is narrow, or has a line to itself, or groups are few.
    is_starved = k >= 1024 and (wide.along_k or not wide.has_quads or is_brief)
    run = 8 if vectors.outer == 1 and is_large and is_starved else 4
    sharers = _power_of_two(k // run, items // owners)

    step, (tile_m, tile_n) = run * sharers, sides(owners)
    wanted = device.compute_units * parameters["GROUPS_PER_UNIT"] // shape.tiles(tile_m, tile_n)
    splits = min(wanted, k // (2 * step)) if wanted > 2 and is_large and not is_brief else 1
    tile = tiling(shape, tile_m, tile_n, step, max(1, splits))
    macros = shape.macros(tile) | {
        "WIDE_IS_A": m >= n,
        "MOST_ITEMS": owners * sharers,
        "IS_FIXED": is_large,
        "RUN": run,
        "LINES": lines,
        "VECTOR": wide.has_quads,
        "CONTIGUOUS": wide.has_aligned_lines(1),
        "THIN_VECTOR": vectors.has_quads and not vectors.along_k,
        "THIN_CONTIGUOUS": vectors.depth_stride == 1,
    }
    if not is_large:
        side = "TILE_M" if m >= n else "TILE_N"
        macros |= {"MOST_ITEMS": items, side: f"(int)job.{side.lower()}"}
    kernel = load_program(device, "gemm/thin.cl", **macros)["run"]
    # NVIDIA's driver claims a limit of 256 even for a kernel that was built for more.
    fits = owners * sharers <= kernel.max_group_size or (is_large and device.sm)
    return _Plan(shape, tile, kernel, owners * sharers) if fits else None
