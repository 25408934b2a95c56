"""The rung for a matrix times one or a few vectors, on any GPU."""

from ..._runtime.programs import load_program
from ..._runtime.tuning import tuned
from ..layout import Layout
from ..rounding import power_of_two_from, power_of_two_within
from .grid import Geometry, Plan, sum_size, tiling

# By whether the wide operand's lines run along k. ALONG is the most items that share one line.
DEFAULTS = {
    True: {"ITEMS": 128, "ALONG": 128, "GROUPS_PER_UNIT": 16},
    False: {"ITEMS": 256, "ALONG": 32, "GROUPS_PER_UNIT": 4},
}
_MOST_VECTORS = 4
_SHORTEST = 32  # a shallower product has too little to share out
_ONE_LAUNCH = 1 << 19  # with fewer elements than this, splitting K saves less than a launch costs


def applies(a: Layout, b: Layout) -> bool:
    """Return whether a product has the shape for this rung."""
    return _suits(a.shape[-2], b.shape[-1], a.shape[-1])


def _suits(m: int, n: int, k: int) -> bool:
    return min(m, n) <= _MOST_VECTORS and k >= _SHORTEST and max(m, n) * k >= _SHORTEST**2


def _power_of_two(at_least: int, at_most: int) -> int:
    """Return the first power of two that reaches `at_least`, or the last within `at_most`."""
    return min(power_of_two_from(at_least), power_of_two_within(at_most))


def plan(shape: Geometry) -> Plan | None:
    """Return a plan, or None if this rung does not apply."""
    device, (m, n, k) = shape.device, shape.sizes
    if not _suits(m, n, k):
        return None
    wide, vectors = (shape.a, shape.b) if m >= n else (shape.b, shape.a)
    variant = f"{shape.dtype} {'rows' if wide.along_k else 'columns'}"
    parameters = DEFAULTS[wide.along_k] | tuned(device, "gemm_thin", variant)
    # More reads in flight pay where each is narrow, or has a line to itself.
    run = 8 if vectors.outer == 1 and k >= 1024 and (wide.along_k or not wide.has_quads) else 4
    room = device.local_memory // (4 * sum_size(shape.dtype))
    items = min(parameters["ITEMS"], device.max_group_size, room)
    fewest_sharers = _power_of_two(max(8, k // 16), min(items, parameters["ALONG"]))
    most_owners = items // fewest_sharers if wide.along_k else min(items, parameters["ALONG"])
    owners = _power_of_two((wide.outer + 3) // 4, most_owners)
    sharers = _power_of_two(k // run, items // owners)
    sides = (4 * owners, _power_of_two(vectors.outer, _MOST_VECTORS))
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
        "THIN_VECTOR": vectors.has_quads and not vectors.along_k,
        "THIN_CONTIGUOUS": vectors.depth_stride == 1,
    }
    kernel = load_program(device, "gemm/thin.cl", None, **macros)["run"]
    fits = owners * sharers <= kernel.max_group_size
    return Plan(shape, tile, kernel, owners * sharers) if fits else None
