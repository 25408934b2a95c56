"""A user's whole kernel, launched on clarray's arrays."""

import itertools
import math
import operator
import re
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from .._array.convert import common_device
from .._array.ndarray import ndarray
from .._array.values import stored
from .._array.write import writable, write
from .._engine.dtypes import BOOL, is_half, kind, part
from .._runtime.context import lock
from .._runtime.device import Device
from ._source import C_TYPES, built, fenced, numbered, without_comments

_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)")
_HEAD = re.compile(r"\b(?:__)?kernel\s+void\s+(\w+)\s*\(([^()]*)\)\s*\{")
_TYPE = re.compile(rf"\b(unsigned\s+)?({'|'.join(C_TYPES)})(2|3|4|8|16)?\b")


class _Parameter(NamedTuple):
    """As much as a declaration says plainly. Macros and typedefs are not followed."""

    text: str
    dtype: np.dtype | None = None  # of one lane
    is_vector: bool = False
    is_pointer: bool = False
    is_const: bool = False


def _parameter(text: str) -> _Parameter:
    target, star, _ = text.replace("[", "*").partition("*")
    is_const = bool(star and re.search(r"\b(const|(__)?constant)\b", target))
    if not (match := _TYPE.search(target)):
        return _Parameter(text, None, False, bool(star), is_const)
    dtype = C_TYPES.get("u" * bool(match[1]) + match[2])
    return _Parameter(text, dtype, bool(match[3]), bool(star), is_const)


def _points_to(wanted: np.dtype, dtype: np.dtype) -> bool:
    is_bits = dtype is BOOL or is_half(dtype)  # C may have no better type for these
    return wanted is part(dtype) or (
        is_bits and kind(wanted) in "iu" and wanted.itemsize == dtype.itemsize
    )


def _extent(what: str, sizes: Any, least: int) -> tuple[int, ...]:
    extent = tuple(map(operator.index, sizes if np.iterable(sizes) else [sizes]))
    if not 1 <= len(extent) <= 3 or min(extent) < least:
        raise ValueError(f"{what} takes one to three integers from {least} up, not {sizes!r}")
    return extent


class Kernel:
    """A kernel in OpenCL C. `name` picks it, if the source holds several."""

    def __init__(self, source: str, name: str | None = None) -> None:
        if not isinstance(source, str):
            raise TypeError(f"the source is a string, not {type(source).__name__}")
        heads = _HEAD.findall(_ATTRIBUTE.sub(" ", without_comments(source)))
        names = list(dict.fromkeys(found for found, _ in heads))
        if name is None and len(names) != 1:
            raise ValueError(f"give the kernel's name: the source seems to define {names}")
        self.name, self._source = names[0] if name is None else name, source
        own = [text for found, text in heads if found == self.name]
        is_plain = len(own) == 1 and "#" not in own[0]
        self._parameters = (
            [_parameter(" ".join(p.split())) for p in own[0].split(",")] if is_plain else []
        )
        self._kernels: dict[Device, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kernels": {}}

    def __call__(self, *args: Any, size: Any, group: Any = None) -> None:
        """Run `size` work-items, in work-groups of `group` if that is given.

        The kernel sees each array in C order from its first element, and may write to those
        whose pointers are not `const`.
        """
        device = common_device(*args)
        kernel, parameters = self._kernels.get(device) or self._build(device)
        if len(args) != len(parameters):
            raise TypeError(f"{self.name} takes {len(parameters)} arguments, not {len(args)}")
        size = _extent("size", size, 0)
        if group is not None:
            group = _extent("group", group, 1)
            if len(group) != len(size) or any(map(operator.mod, size, group)):
                raise ValueError(f"the size {size} is not a multiple of the group {group}")
            if math.prod(group) > kernel.max_group_size:
                raise ValueError(f"{self.name} allows {kernel.max_group_size} in a group: {group}")
        values = list(map(self._checked, args, parameters))
        if 0 in size:
            return

        with lock:
            plain = {id(x): _from_its_start(x) for x in values if x.__class__ is ndarray}
            written = {}
            for i, (x, parameter) in enumerate(zip(values, parameters)):
                if x.__class__ is ndarray and parameter.is_const:
                    values[i] = stored(plain[id(x)]).buffer
                elif x.__class__ is ndarray:
                    values[i], written[id(x)] = writable(plain[id(x)]).buffer, x
            for x, y in itertools.permutations(written.values(), 2):
                if plain[id(x)] is not x and np.shares_memory(x, y):
                    raise ValueError(
                        f"{self.name} could lose writes: two arrays that it may write overlap, and "
                        "one reaches it as a copy. Pass their whole base, and offsets"
                    )
            kernel.launch(size, group, *values)
            for key, x in written.items():
                if plain[key] is not x:
                    write(x, plain[key])

    def _build(self, device: Device) -> Any:
        if device.is_host:
            raise RuntimeError(f"{self.name} is OpenCL C, which the host device cannot run")
        source = "#define READS_PADDING 0\n" + fenced(numbered("source", self._source), {})
        program = built(device, source, "custom", {"source": self._source})
        try:
            kernel = program[self.name]
        except cl.LogicError:
            raise ValueError(f"the source defines no kernel named {self.name!r}") from None
        parameters = self._parameters
        if len(parameters) != kernel.cl.num_args:
            parameters = [_Parameter(f"argument {i}") for i in range(kernel.cl.num_args)]
        return self._kernels.setdefault(device, (kernel, parameters))

    def _checked(self, value: Any, parameter: _Parameter) -> Any:
        """Return an argument as the driver takes it, or an array as it is."""
        text, dtype, is_vector, is_pointer, is_const = parameter
        where = f"`{text}` of {self.name}"
        if value.__class__ is ndarray and (is_pointer or dtype is None):
            if dtype is not None and not _points_to(dtype, value.dtype):
                raise TypeError(f"{where} cannot take an array of {value.dtype}: cast or view it")
            if not is_const and (value._is_scalar or not value._writeable):
                raise ValueError(f"{where} is not const, and the array is read-only or a scalar")
            return value
        if isinstance(value, cl.LocalMemory) or (value is None and is_pointer):
            return value
        if is_pointer:
            raise TypeError(f"{where} takes a clarray array, not {type(value).__name__}")
        if dtype is None or is_vector:
            if isinstance(value, np.generic | np.ndarray):
                return value.tobytes()
            raise TypeError(f"{where} has no plain type, so give it as a NumPy value")
        if np.ndim(value):
            raise TypeError(f"{where} takes a scalar, not shape {np.shape(value)}")
        number = value.item() if hasattr(value, "item") else value
        if not isinstance(number, int if kind(dtype) in "biu" else int | float):
            raise TypeError(f"{where} cannot take {value!r}")
        return dtype.type(number)


def _from_its_start(x: ndarray) -> ndarray:
    """Return an array, or a copy, that lies in C order at the start of its buffer."""
    return x if x._layout.is_c and not x._offset else x.copy("C")
