"""A generated kernel, ready to launch on operands of known shapes and strides."""

import struct
from collections.abc import Callable, Sequence

from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.programs import Program
from .codegen import Ending, generate
from .dtypes import CTYPES, canonical, kind
from .layout import Layout
from .loops import Loop
from .rounding import ceil_div, ceiling_log2
from .space import Divisor, Fields, Form
from .trace import CONSTANT, LOAD, POSITION, STORE, TABLE, Step, Trace


def without_shapes(steps: Sequence[Step]) -> tuple[Step, ...]:
    """Return steps with dtypes in place of layouts: what a kernel's source depends on."""
    return tuple(s if isinstance(s[0], Loop) else (s[0], s[1].dtype, *s[2:]) for s in steps)


def operands(
    steps: Sequence[Step], offsets: Sequence[int]
) -> tuple[list[Layout], list[int], list[Layout]]:
    """Return the layouts and offsets of what a kernel walks over, and the layouts of its tables."""
    addressed = [step for step in steps if step[0] in (LOAD, POSITION, STORE, TABLE)]
    walked = [(step[1], offset) for step, offset in zip(addressed, offsets) if step[0] is not TABLE]
    tables = [step[1] for step in addressed if step[0] is TABLE]
    return [view for view, _ in walked], [offset for _, offset in walked], tables


def _pack(fields: Fields, wide: bool) -> bytes:
    """Return the part of `Args` up to and including `boundary`, which aligns what follows."""
    index = "q" if wide else "i"
    formats, values = "", []
    for value in fields.values():
        if isinstance(value, Divisor):
            shift = 31 + ceiling_log2(value.size)
            formats += index + "II"
            values += [value.size, 0 if wide else ceil_div(1 << shift, value.size), shift]
        else:
            formats += index
            values.append(value)
    return struct.pack(formats + "q", *values, 0)


class Plan:
    """Compiles its kernel unless one with the same steps, form and ending exists."""

    __slots__ = ("fixed", "group", "kernel", "pack", "size")

    def __init__(
        self,
        device: Device,
        steps: Sequence[Step],
        form: Form,
        fields: Fields,
        launch: tuple[int, int],
        loop_source: Callable[[], str],
        ending: Ending | None = None,
        tuning: tuple[int, ...] = (),
    ) -> None:
        """`launch` is the number of work-groups and their size; `loop_source` defines `run`.

        `tuning` holds any other tuned values that are in that source.
        """
        bare = without_shapes(steps)
        if len(bare) == 2 and bare[0][0] is LOAD and bare[1][0] is STORE and not ending:
            # A plain copy moves bits, which keeps even the payloads of 16-bit NaNs.
            dtype = bare[0][1] if kind(bare[0][1]) == "c" else canonical(f"u{bare[0][1].itemsize}")
            bare = (LOAD, dtype), (STORE, dtype, 0)
        programs, key = device.context.programs, (bare, form, ending, launch[1], tuning)
        if key not in programs:
            names = [step[0].name for step in steps if isinstance(step[0], Loop)]
            label = " ".join(names[:12] + ["..."] * (len(names) > 12)) or "copy"
            if ending:
                label = f"{ending.name} {ending.combine.name}" + (f" of {label}" if names else "")
            source = generate(bare, form, fields, ending) + loop_source()
            programs[key] = Program(device, source, label)
        self.kernel = programs[key]["run"]
        self.size, self.group = (launch[0] * launch[1],), (launch[1],)
        self.fixed = _pack(fields, form.wide)
        offsets = "q" * sum(step[0] in (LOAD, POSITION, STORE, TABLE) for step in bare)
        constants = "".join(CTYPES[step[1]].packed for step in bare if step[0] is CONSTANT)
        self.pack = struct.Struct(offsets + constants + "0q").pack

    def launch(self, trace: Trace, *results: Buffer) -> None:
        arguments = self.fixed + self.pack(*trace.offsets, *trace.constants)
        self.kernel.launch(self.size, self.group, *(trace.buffers or (None,)), *results, arguments)
