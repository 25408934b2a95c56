"""The last rung for GPUs: portable local-memory tiles, for every dtype and layout."""

from collections.abc import Iterator

from ..._runtime.programs import load_program
from ..._runtime.tuning import tuned
from ..rounding import ceil_div
from .elements import sum_size
from .grid import Geometry, Plan, tiling

# The largest tile, by the bytes in a sum. The 64 registers of sums suit most GPUs.
DEFAULTS = {
    4: {"TILE_M": 128, "TILE_N": 128, "TILE_K": 8, "WORK_M": 8, "WORK_N": 8},
    8: {"TILE_M": 128, "TILE_N": 64, "TILE_K": 8, "WORK_M": 8, "WORK_N": 4},
    16: {"TILE_M": 32, "TILE_N": 64, "TILE_K": 8, "WORK_M": 4, "WORK_N": 4},
}
_SMALLEST_SIDE = 16
_SHALLOW = 16  # below this depth stores set the pace, and small tiles compile sooner
_SHORTEST_SPLIT = 128  # below this depth, adding the parts costs more than splitting saves
_BUSY_ITEMS = 512  # work-items that keep one compute unit busy


def plan(shape: Geometry, may_split: bool = True) -> Plan:
    """Return a plan for any product."""
    if not is_tiny(shape):
        for parameters in _candidates(shape):
            if found := make_plan(shape, parameters, may_split):
                return found
    return _direct_plan(shape)


def frugal_plan(shape: Geometry) -> Plan:
    """Return a plan that needs scratch memory only if one tile would outlast a launch."""
    return plan(shape, may_split=False)


def is_tiny(shape: Geometry) -> bool:
    """Return whether most of even the smallest tile would be wasted."""
    m, n, k = shape.sizes
    is_thin = min(m, _SMALLEST_SIDE) * min(n, _SMALLEST_SIDE) <= 64
    return k <= 64 and (is_thin or (max(m, n) <= 20 and _SMALLEST_SIDE not in (m, n)))


def _direct_plan(shape: Geometry) -> Plan:
    tile = tiling(shape, 4, 2, 1, 1)
    macros = shape.macros(tile)
    kernel = load_program(shape.device, "gemm/direct.cl", **macros)["run"]
    items = min(256, shape.device.max_group_size, kernel.max_group_size)
    return Plan(shape, tile, kernel, items, tiles_per_group=items, band=1)


def _candidates(shape: Geometry) -> Iterator[dict[str, int]]:
    """Yield the parameters that suit a product, then ever smaller ones for lesser devices."""
    device, size = shape.device, sum_size(shape.dtype)
    best = DEFAULTS[size] | tuned(device, "gemm_tiled", shape.dtype.name)
    m, n, k = shape.sizes
    tile_m, tile_n = _side(m, best["TILE_M"]), _side(n, best["TILE_N"])
    if k < _SHALLOW:
        tile_m, tile_n = min(tile_m, 32), min(tile_n, 64)
    splits = max(1, k // (4 * _SHORTEST_SPLIT))
    while min(tile_m, tile_n) >= 4:
        tile = {"TILE_M": tile_m, "TILE_N": tile_n}
        is_busy = shape.tiles(tile_m, tile_n) * splits >= device.compute_units
        if is_busy and tile_m >= min(128, best["TILE_M"]) and tile_n >= min(128, best["TILE_N"]):
            yield best | tile
        elif is_busy or max(tile_m, tile_n) <= 32:
            yield tile | {
                "TILE_K": 8 if size > 4 else 32 if k >= 32 >= max(tile_m, tile_n) else 16,
                "WORK_M": min(best["WORK_M"], 8 if tile_m >= 64 else 4),
                "WORK_N": min(best["WORK_N"], 8 if tile_n >= 128 else 4),
            }
        tile_m, tile_n = (tile_m // 2, tile_n) if tile_m > tile_n else (tile_m, tile_n // 2)


def _side(length: int, largest: int) -> int:
    """Return the longest side of a tile that is not much more wasteful than half of it."""
    side = largest
    while side > _SMALLEST_SIDE and 2 * ceil_div(length, side) > 1.2 * ceil_div(length, side // 2):
        side //= 2
    return side


def make_plan(shape: Geometry, parameters: dict[str, int], may_split: bool) -> Plan | None:
    """Return a plan with these parameters of `tiled.cl`, unless they exceed the device's limits."""
    device, a, b = shape.device, shape.a, shape.b
    tile_m, tile_n, step = parameters["TILE_M"], parameters["TILE_N"], parameters["TILE_K"]
    items = tile_m * tile_n // (parameters["WORK_M"] * parameters["WORK_N"])
    panels = 2 * step * (tile_m + tile_n + 8) * sum_size(shape.dtype)
    if items > device.max_group_size or panels > device.local_memory:
        return None
    wanted = device.compute_units * max(2, _BUSY_ITEMS // items) // shape.tiles(tile_m, tile_n)
    splits = max(1, min(wanted, a.depth // _SHORTEST_SPLIT)) if may_split else 1
    tile = tiling(shape, tile_m, tile_n, step, splits)
    macros = shape.macros(tile) | parameters | {"A_VECTOR": a.has_quads, "B_VECTOR": b.has_quads}
    kernel = load_program(device, "gemm/tiled.cl", **macros)["run"]
    return Plan(shape, tile, kernel, items) if items <= kernel.max_group_size else None
