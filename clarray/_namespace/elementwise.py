"""Elementwise functions. Each is a row of the op table."""

from typing import Any

import numpy as np

from .._array.convert import as_array, filled
from .._array.ndarray import ndarray
from .._array.registry import implements
from .._array.views import complex_part
from .._engine.layout import layout
from .ufunc import BinaryUfunc, UnaryUfunc

add = BinaryUfunc(np.add, "Add.")
subtract = BinaryUfunc(np.subtract, "Subtract.")
multiply = BinaryUfunc(np.multiply, "Multiply.")
divide = BinaryUfunc(np.divide, "Divide.")
floor_divide = BinaryUfunc(np.floor_divide, "Divide and round down.")
remainder = BinaryUfunc(np.remainder, "Take the remainder with the sign of `x2`.")
fmod = BinaryUfunc(np.fmod, "Take the remainder with the sign of `x1`.")
power = BinaryUfunc(np.power, "Raise `x1` to the power `x2`.")
equal = BinaryUfunc(np.equal, "Test `x1 == x2`.")
not_equal = BinaryUfunc(np.not_equal, "Test `x1 != x2`.")
less = BinaryUfunc(np.less, "Test `x1 < x2`.")
less_equal = BinaryUfunc(np.less_equal, "Test `x1 <= x2`.")
greater = BinaryUfunc(np.greater, "Test `x1 > x2`.")
greater_equal = BinaryUfunc(np.greater_equal, "Test `x1 >= x2`.")
maximum = BinaryUfunc(np.maximum, "Take the larger; NaN wins.")
minimum = BinaryUfunc(np.minimum, "Take the smaller; NaN wins.")
logical_and = BinaryUfunc(np.logical_and, "Test whether both are true.")
logical_or = BinaryUfunc(np.logical_or, "Test whether either is true.")
logical_xor = BinaryUfunc(np.logical_xor, "Test whether just one is true.")
bitwise_and = BinaryUfunc(np.bitwise_and, "Compute `x1 & x2`.")
bitwise_or = BinaryUfunc(np.bitwise_or, "Compute `x1 | x2`.")
bitwise_xor = BinaryUfunc(np.bitwise_xor, "Compute `x1 ^ x2`.")
left_shift = BinaryUfunc(np.left_shift, "Compute `x1 << x2`.")
right_shift = BinaryUfunc(np.right_shift, "Compute `x1 >> x2`.")
negative = UnaryUfunc(np.negative, "Compute `-x`.")
positive = UnaryUfunc(np.positive, "Compute `+x`.")
absolute = UnaryUfunc(np.absolute, "Take the absolute value.")
square = UnaryUfunc(np.square, "Compute `x * x`.")
sqrt = UnaryUfunc(np.sqrt, "Take the square root.")
reciprocal = UnaryUfunc(np.reciprocal, "Compute `1 / x`.")
conjugate = UnaryUfunc(np.conjugate, "Take the complex conjugate.")
isnan = UnaryUfunc(np.isnan, "Test for NaN.")
logical_not = UnaryUfunc(np.logical_not, "Test for false.")
invert = UnaryUfunc(np.invert, "Compute `~x`.")
exp = UnaryUfunc(np.exp, "Compute `e ** x`.")
log = UnaryUfunc(np.log, "Take the natural logarithm.")
tanh = UnaryUfunc(np.tanh, "Take the hyperbolic tangent.")
abs = absolute


@implements(np.real)
def real(x: Any, /) -> ndarray:
    """Return a view of the real parts."""
    x = as_array(x)
    return complex_part(x, False) if x.dtype.kind == "c" else x


@implements(np.imag)
def imag(x: Any, /) -> ndarray:
    """Return a view of the imaginary parts; read-only zeros for a real array."""
    x = as_array(x)
    if x.dtype.kind == "c":
        return complex_part(x, True)
    zeros = filled(x.device, layout(x.dtype, x.shape), 0)
    zeros._writeable = False
    return zeros
