"""The dtypes that arrays can have, and how kernels spell them."""

import sys
from typing import Any, NamedTuple

import numpy as np


class CType(NamedTuple):
    name: str  # the type of a chunk of values in generated kernels
    kind: str  # b, i, u, f or c, as in NumPy; bfloat16 is "f" here
    scalar: str  # the C type of one value, or of one part of a complex value
    stored: str  # the same in memory
    packed: str  # `scalar` in the struct module


BOOL, INT32, INT64, UINT64 = map(np.dtype, ("bool", "int32", "int64", "uint64"))
FLOAT16, FLOAT32, FLOAT64 = map(np.dtype, ("float16", "float32", "float64"))
COMPLEX64, COMPLEX128 = np.dtype("complex64"), np.dtype("complex128")

WEAK = (int, float, complex)  # Python's numbers, which adapt to an array's dtype

CTYPES: dict[np.dtype, CType] = {
    BOOL: CType("b8", "b", "char", "char", "b"),
    np.dtype("int8"): CType("i8", "i", "char", "char", "b"),
    np.dtype("int16"): CType("i16", "i", "short", "short", "h"),
    INT32: CType("i32", "i", "int", "int", "i"),
    INT64: CType("i64", "i", "long", "long", "q"),
    np.dtype("uint8"): CType("u8", "u", "uchar", "uchar", "B"),
    np.dtype("uint16"): CType("u16", "u", "ushort", "ushort", "H"),
    np.dtype("uint32"): CType("u32", "u", "uint", "uint", "I"),
    UINT64: CType("u64", "u", "ulong", "ulong", "Q"),
    FLOAT16: CType("f16", "f", "float", "ushort", "f"),
    FLOAT32: CType("f32", "f", "float", "float", "f"),
    FLOAT64: CType("f64", "f", "double", "double", "d"),
    COMPLEX64: CType("c64", "c", "float", "float", "f"),
    COMPLEX128: CType("c128", "c", "double", "double", "d"),
}
_BFLOAT16 = CType("bf16", "f", "float", "ushort", "f")
_canonical: dict[Any, np.dtype] = {key: d for d in CTYPES for key in (d, d.type)}


def canonical(dtype: Any) -> np.dtype:
    """Return the one object that stands for a dtype, so that dtypes can be compared with `is`."""
    try:
        return _canonical[dtype]
    except (KeyError, TypeError):
        native = np.dtype(dtype)
    if not native.isnative:
        native = native.newbyteorder("=")
    if native.name == "bfloat16":  # from ml_dtypes, which whoever has the dtype has imported
        CTYPES.setdefault(native, _BFLOAT16)
        _canonical.setdefault(native, native)
    if native not in _canonical:
        raise TypeError(
            f"clarray arrays hold booleans, and numbers of up to 64 bits a part, not {native!r}"
        )
    if dtype.__class__ is str or any(dtype is number for number in (bool, *WEAK)):
        _canonical[dtype] = _canonical[native]
    return _canonical[native]


def optional_dtype(name: str) -> type:
    """Resolve `clarray.bfloat16`, whose package is imported only when that is asked for."""
    if name != "bfloat16":
        raise AttributeError(f"module 'clarray' has no attribute {name!r}")
    try:
        from ml_dtypes import bfloat16
    except ImportError:
        raise AttributeError("clarray.bfloat16 needs a package: pip install ml_dtypes") from None
    return bfloat16


def kind(dtype: np.dtype) -> str:
    """Return "b", "i", "u", "f" or "c"."""
    return CTYPES[dtype].kind


def is_half(dtype: np.dtype) -> bool:
    """Say whether a dtype is float16 or bfloat16, which are computed in float32."""
    return dtype.itemsize == 2 and CTYPES[dtype].kind == "f"


def widened(dtype: np.dtype) -> np.dtype:
    """Return the dtype in which values are computed and summed: float32 for 16-bit floats."""
    return FLOAT32 if is_half(dtype) else dtype


def part(dtype: np.dtype) -> np.dtype:
    """Return the dtype of the real part."""
    return FLOAT32 if dtype is COMPLEX64 else FLOAT64 if dtype is COMPLEX128 else dtype


def count_parts(dtype: np.dtype) -> int:
    """Return how many real numbers make one element."""
    return 2 if dtype.kind == "c" else 1


def inexact(dtype: np.dtype) -> np.dtype:
    """Return the dtype of a mean: float64 for integers and booleans."""
    return dtype if kind(dtype) in "fc" else FLOAT64


def needs_fp64(dtype: np.dtype) -> bool:
    return dtype is FLOAT64 or dtype is COMPLEX128


def float_limits(dtype: np.dtype) -> Any:
    """Return `finfo`. NumPy's does not know bfloat16."""
    return (sys.modules["ml_dtypes"] if dtype.name == "bfloat16" else np).finfo(dtype)
