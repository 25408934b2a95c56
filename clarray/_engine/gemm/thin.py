"""The rung for a matrix times one or a few vectors, on any GPU."""

from functools import lru_cache
from typing import Any

from ..._runtime.programs import load_program
from ..._runtime.tuning import tuned
from ..layout import CACHED, Layout
from .grid import Geometry, Plan, geometry, signature, sum_size, tiling
from .problem import Problem

# ALONG is how many items read along one line of the wide operand, at most.
_DEFAULTS = {"ITEMS": 256, "ALONG": 32, "RUN": 4, "GROUPS_PER_UNIT": 8}
_MOST_VECTORS = 4
_SHORTEST = 32  # a shallower product has too little to share out
_ONE_LAUNCH = 1 << 19  # with fewer elements than this, splitting K saves less than a launch costs


def applies(a: Layout, b: Layout) -> bool:
    """Return whether a product has the shape for this rung."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    return min(m, n) <= _MOST_VECTORS and k >= _SHORTEST and max(m, n) * k >= _SHORTEST**2


def run(problem: Problem) -> bool:
    """Compute a product, or return False if this rung does not apply."""
    plan = _plan(*signature(problem))
    return plan is not None and plan.run(problem)


@lru_cache(CACHED)
def _plan(*key: Any) -> Plan | None:
    if not applies(key[1], key[2]):
        return None
    shape = geometry(*key)
    return make_plan(shape, _DEFAULTS | tuned(shape.device, "gemm_thin", shape.dtype.name))


def _power_of_two(at_least: int, at_most: int) -> int:
    """Return the first power of two that reaches `at_least`, or the last within `at_most`."""
    return min(1 << max(at_least - 1, 0).bit_length(), 1 << max(at_most, 1).bit_length() - 1)


def make_plan(shape: Geometry, parameters: dict[str, int]) -> Plan | None:
    device, (m, n, k), run = shape.device, shape.sizes, parameters["RUN"]
    wide, vectors = (shape.a, shape.b) if m >= n else (shape.b, shape.a)
    room = device.local_memory // (4 * sum_size(shape.dtype))
    items = min(parameters["ITEMS"], device.max_group_size, room)
    fewest_sharers = _power_of_two(k // run, parameters["ALONG"])
    most_owners = items // fewest_sharers if wide.along_k else min(items, parameters["ALONG"])
    owners = _power_of_two((wide.outer + 3) // 4, most_owners)
    sharers = _power_of_two(k // run, items // owners)
    sides = (4 * owners, _power_of_two(min(m, n), 8))
    tile_m, tile_n = sides if m >= n else sides[::-1]

    step, tiles = run * sharers, shape.tiles(tile_m, tile_n)
    wanted = device.compute_units * parameters["GROUPS_PER_UNIT"] // tiles
    splits = min(wanted, k // (2 * step)) if wanted > 2 and wide.outer * k >= _ONE_LAUNCH else 1
    tile = tiling(shape, tile_m, tile_n, step, max(1, splits))
    macros = shape.macros(tile) | {
        "WIDE_IS_A": m >= n,
        "SHARERS": sharers,
        "RUN": run,
        "VECTOR": wide.has_quads,
        "CONTIGUOUS": wide.has_aligned_lines(1),
        "THIN_CONTIGUOUS": vectors.depth_stride == 1,
    }
    kernel = load_program(device, "gemm/thin.cl", None, **macros)["run"]
    fits = owners * sharers <= kernel.max_group_size
    return Plan(shape, tile, kernel, owners * sharers) if fits else None
