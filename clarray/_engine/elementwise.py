"""Plans for elementwise kernels."""

import math
from collections.abc import Sequence
from functools import lru_cache

from .._runtime.device import Device
from .._runtime.programs import define
from .._runtime.resources import kernel_text
from .._runtime.tuning import tuned
from .codegen import generate
from .layout import CACHED, Shape, axis_order, collapse
from .loops import Loop, is_draw
from .ops import CHEAP, TRANSCENDENTAL
from .plan import Plan
from .rounding import ceil_div
from .space import (
    ALIGNED,
    CONTIGUOUS,
    CPU_WIDTH,
    SPLAT,
    Space,
    count_row_axes,
    gpu_group,
    gpu_width,
)
from .steps import LOAD, POSITION, STORE, Code, Step, operands, steps_of

_WARP = 32
_SHORT = 5  # steps
TILES = {"gpu": {"TILE_ROWS": 32, "TILE_CHUNKS": 8}, "cpu": {"TILE_ROWS": 32, "TILE_CHUNKS": 4}}
_CPU_WORK = 4096  # the least work, in chunks times steps, that is worth handing to a thread
_LONG_ROW = 512  # elements, of which few share a cache line with another row
_CPU_SHORT_ROW = 8  # below this, gathering full chunks beats loading mostly empty ones


def defaults(device: Device) -> dict[str, int]:
    """Return a GPU's work-group size, or the most chunks for one work-item of a CPU."""
    return {"GROUP": gpu_group(device)} if device.style == "gpu" else {"RUN": 2048}


def _transposed_axis(sizes: Shape, strides: list[Shape]) -> int | None:
    """Return an outer axis along which an operand is contiguous while rows stride through it."""
    if sizes[-1] >= 16 and math.prod(sizes) >= 1 << 14:
        for own in strides:
            for axis, stride in enumerate(own[:-1]):
                if abs(stride) == 1 and abs(own[-1]) >= 8 and sizes[axis] >= 8:
                    return axis
    return None


def _gpu_lanes(steps: Sequence[Step]) -> int:
    """Return the width of a chunk, from the widest of the operands that are not broadcast."""
    sizes = [
        4 if action is POSITION else view.dtype.itemsize  # positions take only registers
        for action, view, *_ in steps
        if action in (LOAD, POSITION, STORE) and view.high - view.low + 1 >= view.size
    ]
    width = gpu_width(max(sizes))
    # A costly draw that reads nothing is bound by instructions, and more lanes share its set-up.
    is_costly = any(is_draw(step[0]) and step[0].cost > 2 * TRANSCENDENTAL for step in steps)
    return 2 * width if is_costly and all(step[0] is not LOAD for step in steps) else width


def _is_bytewise(step: Step) -> bool:
    """Say whether a step gives single bytes, and needs no more than `kernels/fusion/wide.h` has."""
    action = step[0]
    if isinstance(action, Loop):
        return action.result.itemsize == 1 and action.cost <= CHEAP
    return step[1].dtype.itemsize == 1


@lru_cache(CACHED)
def plan_elementwise(device: Device, code: Code, alignments: tuple[int, ...]) -> Plan:
    """Return the plan for a code that ends in stores. `alignments` are the offsets' low bits."""
    steps = steps_of(code)
    views, offsets, tables = operands(steps, alignments)
    target = len(views) - sum(step[0] is STORE for step in steps)
    order = axis_order(views[target].strides)
    sizes, strides = collapse(views[target].shape, [view.strides for view in views], order)
    gpu, variant = device.style == "gpu", views[target].dtype.name
    parameters = defaults(device) | tuned(device, "elementwise", variant)
    width = _gpu_lanes(steps) if gpu else CPU_WIDTH

    axes, tile = list(range(len(sizes))), (0, 0)
    if (transposed := _transposed_axis(sizes, strides)) is not None:
        axes.insert(-1, axes.pop(transposed))
        sides = TILES[device.style] | tuned(device, "transpose", variant)
        tile, in_row = (sides["TILE_ROWS"], sides["TILE_CHUNKS"]), 1
    else:
        in_row = count_row_axes(sizes, width, math.inf if gpu else _CPU_SHORT_ROW)
    space = Space(sizes, strides, axes[-in_row:], axes[:-in_row])

    accesses = {space.access(operand, width, None) for operand in range(len(views))}
    is_stream = not gpu and not tile[0] and space.length >= _LONG_ROW
    if is_stream and accesses <= {CONTIGUOUS, SPLAT} and all(map(_is_bytewise, steps)):
        width = parameters.get("BYTE_LANES", width)

    # Where a GPU cannot store whole vectors, a warp's lanes interleave to keep stores coalesced.
    interleave = gpu and not tile[0] and space.access(target, width, offsets[target]) != ALIGNED
    if interleave and space.length < 8 * _WARP * width:
        space = Space(sizes, strides, axes, ())
    # So they do if a chunk is too wide for one instruction.
    is_wide = width * views[target].dtype.itemsize > 16
    interleave |= gpu and not tile[0] and is_wide and space.length >= 8 * _WARP * width
    form, fields = space.describe(
        gpu, width, offsets, views + tables, _WARP if interleave else 1, tile
    )

    chunks, group = space.chunks, 1
    if gpu:
        per_group = group = parameters["GROUP"]
    else:
        share = max(chunks // (4 * device.compute_units), _CPU_WORK // len(steps), 1)
        per_group = fields["run"] = min(share, parameters["RUN"])
    is_narrow = views[target].dtype.itemsize <= 2
    macros = {"GROUP": group, "IS_SHORT": is_narrow and len(steps) <= _SHORT}
    written = sum(view.nbytes for view in views[target:])
    uncached = is_stream and 0 < parameters.get("UNCACHED_MIB", 0) << 20 <= written

    def source(bare: Sequence[Step]) -> str:
        head = define({"UNCACHED": uncached}) + generate(bare, form, fields)
        return head + define(macros) + kernel_text("fusion/map.cl")

    launch = ceil_div(chunks, per_group), group
    return Plan(device, steps, form, fields, launch, source, uncached)
