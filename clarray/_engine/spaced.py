"""Evenly spaced narrow floats with the values that float64 gives, on devices without float64."""

import math

import numpy as np

from .._runtime.device import Device
from .._runtime.programs import load_program
from .allocation import allocate
from .dtypes import FLOAT32, float_limits
from .graph import Node
from .layout import layout
from .raw import longs
from .rounding import round_up


def _digits_and_exponent(value: float) -> tuple[int, int]:
    fraction, exponent = math.frexp(value)
    return int(math.ldexp(fraction, 53)), exponent - 53


def spaced(device: Device, start: float, step: float, count: int, dtype: np.dtype) -> Node:
    """Return `arange(count) * step + start`, rounded to a dtype and then held as float32."""
    kernel = load_program(device, "fill/spaced.cl")["run"]
    result, limits = allocate(device, layout(FLOAT32, (count,))), float_limits(dtype)
    reals = *_digits_and_exponent(start), *_digits_and_exponent(step)
    job = longs(*reals, count, limits.nmant + 1, limits.minexp - limits.nmant)
    group = min(64, kernel.max_group_size)
    kernel.launch((round_up(count, group),), (group,), result.buffer, job)
    return result
