"""How the matrix kernels of CPUs and GPUs store and sum the elements of each dtype."""

import numpy as np

from ..._runtime.programs import Macros
from ..dtypes import count_parts
from ..raw import RAW


def sum_size(dtype: np.dtype) -> int:
    """Return the bytes in one running sum of this dtype's products."""
    return max(4, dtype.itemsize)


def c_types(dtype: np.dtype) -> tuple[str, str]:
    """Return the C types of one part of an element in memory, and of one part of a sum."""
    size = dtype.itemsize // count_parts(dtype)
    if dtype.kind in "biu":  # signed integers wrap as unsigned ones do
        return RAW[size], RAW[sum_size(dtype)]
    total = "double" if size == 8 else "float"
    return RAW[size] if size == 2 else total, total


def half_macros(dtype: np.dtype) -> Macros:
    """Return the macros that tell the 16-bit floats apart."""
    return {"IS_HALF": dtype.name == "float16", "IS_BFLOAT": dtype.name == "bfloat16"}
