"""Writes to places that are listed in an array. `kernels/select/scatter.h` has the terms."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._runtime import memory
from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.programs import Macros, Program, define, generated_program, load_program
from .._runtime.resources import kernel_text
from .codegen import call, library
from .dtypes import CTYPES
from .layout import Strided
from .loops import COPY, Loop, cast
from .raw import RAW, has_groups, longs
from .rounding import ceil_div, round_up
from .space import gpu_group

_CPU_TASK = 1 << 15  # places for one work-item
_CPU_COLUMNS = 256  # fewer neighbouring columns than this are not worth sharing out
_WINDOW = 1 << 26  # keys whose last rows are found at a time
_CACHED_WINDOW = 1 << 22  # and so many stay in a GPU's cache, which is worth a few more passes
_MOST_ROWS = 1 << 31  # in one launch that numbers them with 32 bits
_SPARSE = 4  # with more keys than this for each row, a GPU does not go through all the keys

# On integers these give one result in any order. The first five ignore bits beyond the target's.
_WRAPPING_ATOMICS = {
    "add": "add",
    "subtract": "sub",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "bitwise_xor": "xor",
}
_ATOMICS = _WRAPPING_ATOMICS | {"maximum": "max", "minimum": "min"}


class Places(NamedTuple):
    """Rows and columns of places in a target."""

    target: Strided  # the columns of the row whose key is 0; a vector unless there are `offsets`
    offsets: Buffer  # of the columns, as int64, or None
    keys: Strided  # contiguous int64, or for `accumulate_at` any integers
    wrap: int  # keys are below this, and a negative one counts back from it
    scale: int

    @property
    def by_column(self) -> bool:
        view = self.target.layout
        return all(abs(self.scale) < abs(s) for n, s in zip(view.shape, view.strides) if n > 1)

    def operands(self, values: Strided, top: int, bottom: int) -> tuple[Buffer | bytes, ...]:
        """Return a kernel's OPERANDS, for some of the rows."""
        target, keys, strides = self.target, self.keys, values.layout.strides
        args = longs(
            *(target.offset, keys.offset + top, self.wrap, self.scale, bottom - top),
            *(target.layout.size, target.layout.strides[0]),
            *(values.offset + top * strides[0], *strides, self.by_column),
        )
        return target.buffer, keys.buffer, self.offsets, values.buffer, args


def _run_on_cpu(
    device: Device, program: Program, places: Places, values: Strided, any_order: bool
) -> None:
    rows, columns = values.layout.shape
    if any_order and (rows > columns or not places.by_column):
        block = max(_CPU_TASK // columns, 1), min(columns, _CPU_TASK)
    else:
        fewest = 1 if places.by_column else _CPU_COLUMNS
        block = rows, max(ceil_div(columns, device.compute_units), fewest, _CPU_TASK // rows)
    size = ceil_div(rows, block[0]), ceil_div(columns, block[1])
    program["run"].launch(size, (1, 1), *places.operands(values, 0, rows), longs(*block))


def _launch_size(device: Device, items: int) -> tuple[tuple[int], tuple[int]]:
    group = gpu_group(device)
    return (round_up(items, group),), (group,)


def _path(device: Device) -> str:
    return f"select/scatter_{'gpu' if has_groups(device) else 'cpu'}.cl"


def atomic_for(device: Device, loop: Loop, dtype: np.dtype) -> str | None:
    """Return the OpenCL function that updates a place of some dtype as a loop would, if any."""
    names = _ATOMICS if loop.result is dtype else _WRAPPING_ATOMICS
    if loop.name not in names or not {dtype.kind, loop.result.kind} <= {"i", "u"}:
        return None
    if dtype.itemsize == 8 and "cl_khr_int64_extended_atomics" in device.cl.extensions:
        return f"atom_{names[loop.name]}"
    return f"atomic_{names[loop.name]}" if dtype.itemsize == 4 else None


def scatter(
    device: Device, places: Places, values: Strided, any_order: bool, atomic: str | None = None
) -> None:
    """Copy a matrix of values to the places. Of rows with one key the last wins.

    `any_order` promises that keys don't repeat, or that it makes no difference. With it, a device
    that `has_groups` can apply an `atomic` function in place of copying.
    """
    (rows, columns), dtype = values.layout.shape, values.layout.dtype
    raw = CTYPES[dtype].stored if atomic else RAW[dtype.itemsize]
    store = f"{atomic}(p, state)" if atomic else "*(p) = state"
    steps: Macros = {"LOAD(p)": 0, "UPDATE(state, p)": "*(p)", "STORE(p, state)": store}
    macros: Macros = {"TARGET": raw, "VALUE": raw, "KEYS": "long", "ACCUMULATES": False}
    macros["GROUP"] = gpu_group(device)
    program = load_program(device, _path(device), **macros, **steps)
    if not has_groups(device):
        _run_on_cpu(device, program, places, values, any_order)
        return
    if any_order:
        operands = places.operands(values, 0, rows)
        program["run"].launch(*_launch_size(device, rows * columns), *operands, None, longs(0, 0))
        return
    entries = min(places.wrap, _WINDOW, device.memory // 64)
    if places.wrap <= min(6 * _CACHED_WINDOW, _SPARSE * rows):
        entries = min(entries, _CACHED_WINDOW)
    owners = memory.allocate(device, 4 * round_up(entries, 4))
    for top in range(0, rows, _MOST_ROWS):
        count = min(rows - top, _MOST_ROWS)
        operands = places.operands(values, top, top + count)
        for start in range(0, places.wrap, entries):
            end = min(start + entries, places.wrap)
            window = longs(start, end)
            claim = *_launch_size(device, count), places.keys.buffer, owners, operands[-1], window
            if places.wrap > _SPARSE * count:
                program["claim"].launch(*claim, np.int32(True))
                write, writers = program["run"], count
            else:
                size = _launch_size(device, ceil_div(entries, 4))
                program["clear_all"].launch(*size, owners, longs(entries))
                write, writers = program["fetch"], end - start
            program["claim"].launch(*claim, np.int32(False))
            write.launch(*_launch_size(device, writers * columns), *operands, owners, window)


def _accumulating_source(device: Device, loop: Loop, dtype: np.dtype, keys: np.dtype) -> str:
    before, after = cast(dtype, loop.inputs[0]), cast(loop.result, dtype)
    target, value = CTYPES[dtype].name, CTYPES[loop.inputs[-1]].name
    operands = call(before, "state"), f"load_splat_{value}(p)"
    macros: Macros = {
        "W": 2,
        "INDEX": "long",
        "WIDE_INDEX": True,
        "GPU_STYLE": device.style == "gpu",
        "ACCUMULATES": True,
        "GROUP": gpu_group(device),
        "KEYS": CTYPES[keys].stored,
        "State": target,
        "TARGET": f"stored_{target}",
        "VALUE": f"stored_{value}",
        "LOAD(p)": f"load_splat_{target}(p)",
        "UPDATE(state, p)": call(after, call(loop, *operands[: len(loop.inputs)])),
        "STORE(p, state)": f"store_first_{target}(p, state)",
    }
    used = [step for step in (before, loop, after) if step is not COPY]
    return "\n".join([define(macros), *library([dtype], used), kernel_text(_path(device))])


def accumulate_at(device: Device, loop: Loop, places: Places, values: Strided) -> None:
    """Replace each place with `loop(place, value)`, row after row. A unary loop reads no values.

    If the device `has_groups`, the keys must be sorted or distinct.
    """
    dtypes = places.target.layout.dtype, places.keys.layout.dtype
    source = partial(_accumulating_source, device, loop, *dtypes)
    program = generated_program(device, ("at", loop, dtypes), source, f"{loop.name}.at")
    if has_groups(device):
        operands = places.operands(values, 0, values.layout.shape[0])
        program["run"].launch(*_launch_size(device, values.layout.size), *operands)
    else:
        _run_on_cpu(device, program, places, values, False)
