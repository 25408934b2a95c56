"""A generated kernel, ready to launch on operands of known shapes and strides."""

import struct
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from .._runtime.device import Device
from .._runtime.memory import Buffer
from .._runtime.programs import Program
from .dtypes import CTYPES, canonical, kind
from .loops import Loop
from .rounding import ceil_div, ceiling_log2
from .space import Divisor, Fields, Form
from .steps import CONSTANT, LOAD, POSITION, STORE, TABLE, Step, without_shapes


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
    """Compiles its kernel unless one with the same steps, form and variant exists."""

    __slots__ = ("fixed", "group", "kernel", "pack", "size")

    def __init__(
        self,
        device: Device,
        steps: Sequence[Step],
        form: Form,
        fields: Fields,
        launch: tuple[int, int],
        source: Callable[[Sequence[Step]], str],
        variant: Hashable = None,
        ending: str = "",
    ) -> None:
        """`launch` is the number of work-groups and their size.

        `source` writes the kernel `run`, given the steps without shapes; `variant` is whatever else
        it depends on. `ending` names what the kernel does with the last value, if it is not stored.
        """
        bare = without_shapes(steps)
        if len(bare) == 2 and bare[0][0] is LOAD and bare[1][0] is STORE and not ending:
            # A plain copy moves bits, which keeps even the payloads of 16-bit NaNs.
            dtype = bare[0][1] if kind(bare[0][1]) == "c" else canonical(f"u{bare[0][1].itemsize}")
            bare = (LOAD, dtype), (STORE, dtype, 0)
        programs, key = device.context.programs, (bare, form, launch[1], variant)
        if key not in programs:
            names = [step[0].name for step in steps if isinstance(step[0], Loop)]
            shown = names if len(names) <= 12 else [*names[:9], "...", *names[-3:]]
            label = " ".join([*shown, ending]).strip() or "copy"
            programs[key] = Program(device, source(bare), label)
        self.kernel = programs[key]["run"]
        self.size, self.group = (launch[0] * launch[1],), (launch[1],)
        self.fixed = _pack(fields, form.wide)
        offsets = "q" * sum(step[0] in (LOAD, POSITION, STORE, TABLE) for step in bare)
        constants = "".join(CTYPES[step[1]].packed for step in bare if step[0] is CONSTANT)
        self.pack = struct.Struct(offsets + constants + "0q").pack

    def launch(self, buffers: list[Buffer], offsets: list[int], constants: list[Any]) -> None:
        arguments = self.fixed + self.pack(*offsets, *constants)
        self.kernel.launch(self.size, self.group, *buffers, arguments)
