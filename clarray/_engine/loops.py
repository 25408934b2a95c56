"""Operations bound to dtypes: the instructions of generated kernels."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .dtypes import BOOL, CTYPES, FLOAT16, FLOAT64, INT64, is_half, kind, part, widened
from .ops import ARGMAX, ARGMIN, CHEAP, Op


@dataclass(frozen=True, eq=False, slots=True)
class Loop:
    """`code` turns chunks of the `inputs` dtypes into one of `result`; `F()` refers to `scope`."""

    name: str
    inputs: tuple[np.dtype, ...]
    result: np.dtype
    scope: np.dtype
    code: str
    cost: int = CHEAP
    twin: Callable[..., Any] | None = None  # NumPy's way, unless this is a cast or a gather
    definition: str = ""  # a user's C, which goes before the macros of generated kernels
    combine: "Loop | None" = None  # set for a reduction: see `fold`


# Passes a value on unchanged. It never reaches a kernel's source.
COPY = Loop("copy", (), BOOL, BOOL, "", 0)


def _rounded(code: str, dtype: np.dtype) -> str:
    return f"rounded_{CTYPES[dtype].name}({code})" if is_half(dtype) else code


@cache
def bind(op: Op, inputs: tuple[np.dtype, ...], result: np.dtype) -> Loop | None:
    """Return an operation's loop for these dtypes, or None if the table has no code for them."""
    scope = (*inputs, result)[op.typed_by]
    codes = {key: code for keys, code in op.code.items() for key in keys.split()}
    for key in (",".join(CTYPES[d].name for d in inputs), CTYPES[scope].name, kind(scope)):
        if key in codes:
            code = codes[key] if op.exact else _rounded(codes[key], result)
            scope = widened(scope)
            return Loop(op.name, inputs, result, scope, code, op.cost, op.twin, op.definition)
    return None


@cache
def known(op: Op, inputs: tuple[np.dtype, ...], result: np.dtype) -> Loop:
    """Return what `bind` does, where the table is known to have code for the dtypes."""
    loop = bind(op, inputs, result)
    assert loop is not None
    return loop


def _convert(x: str, source: np.dtype, target: np.dtype) -> str:
    """Return C that casts between two real dtypes, in the scope of `source`."""
    scalar = CTYPES[target].scalar
    if target is BOOL:
        return f"BOOL({x} != (S)0)"
    if source is BOOL:
        return f"CONVERT({scalar}, ZERO_OR_ONE({x}))"
    if kind(source) == "f" and kind(target) in "iu":
        through = {"uint": "long", "long": "long", "ulong": "ulong"}.get(scalar, "int")
        return f"CONVERT({scalar}, F(to_{through})({x}))"
    if kind(source) in "iu" and source.itemsize == 8 and target is FLOAT64:
        return f"F(to_double)({x})"
    # float16 overflows before an integer has too many digits for float32.
    is_long = kind(source) in "iu" and source.itemsize >= 4 and target is not FLOAT16
    if not is_half(target):
        return f"CONVERT({scalar}, {x})"
    wide = f"F(to_sticky_float)({x})" if source is FLOAT64 or is_long else f"CONVERT(float, {x})"
    return f"decode_{CTYPES[target].name}(encode_{CTYPES[target].name}({wide}))"


@cache
def cast(source: np.dtype, target: np.dtype) -> Loop:
    """Return the loop that converts one dtype to another, as `astype` does."""
    if source is target:
        return COPY
    real, name = part(source), CTYPES[target].name
    re, im = ("a.re", "a.im") if kind(source) == "c" else ("a", None)
    code = _convert(re, real, part(target))
    if kind(target) == "c":
        zero = f"(VECTOR({CTYPES[target].scalar}))0"
        code = f"make_{name}({code}, {_convert(im, real, part(target)) if im else zero})"
    elif target is BOOL and im:
        code += f" | {_convert(im, real, BOOL)}"
    return Loop(f"to_{name}", (source,), target, widened(real), code)


@cache
def look_up(dtype: np.dtype) -> Loop:
    """Return the loop that reads a table `d` at offsets `a`, held between `b` and `c`."""
    at = "clamp(CONVERT(INDEX, a), CONVERT(INDEX, b), CONVERT(INDEX, c))"
    code = f"look_up_{CTYPES[dtype].name}(d, {at})"
    return Loop("gather", (INT64, INT64, INT64, dtype), dtype, INT64, code, cost=8)


_IDENTITIES: dict[Any, Any] = {
    **dict.fromkeys((np.add, np.logical_or, np.logical_xor, np.bitwise_or, np.bitwise_xor), 0),
    **dict.fromkeys((np.multiply, np.logical_and), 1),
    **dict.fromkeys((np.maximum, np.argmax), -math.inf),
    **dict.fromkeys((np.minimum, np.argmin), math.inf),
    **dict.fromkeys((np.fmax, np.fmin), math.nan),
    **dict.fromkeys((np.logaddexp, np.logaddexp2), -math.inf),
    **dict.fromkeys((np.hypot, np.gcd), 0),
    np.bitwise_and: -1,
}


def can_reduce(op: Op) -> bool:
    """Say whether an operation has a neutral value and may be applied in any order."""
    return op.twin in _IDENTITIES


def _identity(op: Op, dtype: np.dtype) -> str:
    """Return C for the value that changes no result."""
    value, scalar = _IDENTITIES[op.twin], CTYPES[dtype].scalar
    if kind(dtype) in "fc":
        text = str(value).replace("inf", "INFINITY").replace("nan", "NAN")
        imaginary = "0" if math.isfinite(value) else text
        return f"({scalar}2)({text}, {imaginary})" if kind(dtype) == "c" else text
    if not math.isfinite(value):
        highest = value > 0 or op.twin is np.fmin
        low, high = (0, 1) if dtype is BOOL else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        value = high if highest else low
    return f"({scalar}){(-bool(value) if dtype is BOOL else value) % 2**64:#x}UL"


def is_draw(action: Any) -> bool:
    """Say whether a step's action is a row of `random_ops`."""
    return isinstance(action, Loop) and "F(random_" in action.code


def finds_position(loop: Loop) -> bool:
    return loop.twin in (np.argmax, np.argmin)


@cache
def fold(op: Op, source: np.dtype, dtype: np.dtype) -> Loop:
    """Return the loop that reduces in `dtype`. Its `scope` is the total's, and `code` its start."""
    total, is_position = widened(dtype), op in (ARGMAX, ARGMIN)
    combine = bind(op, (total, total), BOOL if is_position else total)
    result, start = INT64 if is_position else dtype, _identity(op, total)
    return Loop(f"reduce_{op.name}", (source,), result, total, start, twin=op.twin, combine=combine)
